//! The little of graphics that compute programs demand: limits, and render passes that only clear. The rest fails by name.

use std::sync::Arc;

use ash::vk;

use crate::commands::transfer::fill_box;
use crate::ffi::{Allocator, Handle, Out, Result, array, created, handles};
use crate::formats;
use crate::image::View;
use crate::physical::properties::{MOST_LAYERS, MOST_TEXELS_ALONG, SAMPLE_COUNTS};

handles!(RenderPass => RenderPass, Framebuffer => Framebuffer);

/// For each attachment, whether the pass clears it.
pub struct RenderPass(Vec<bool>);

pub struct Framebuffer {
    views: Vec<Arc<View>>,
    layers: u32,
}

/// Those that WebGPU asks of every device.
pub fn limits() -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_draw_indexed_index_value: u32::MAX,
        standard_sample_locations: vk::TRUE,
        max_vertex_input_attributes: 16,
        max_vertex_input_bindings: 16,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 128,
        max_fragment_input_components: 128,
        max_fragment_output_attachments: 8,
        max_fragment_combined_output_resources: 1 << 16,
        max_color_attachments: 8,
        max_viewports: 1,
        max_viewport_dimensions: [MOST_TEXELS_ALONG; 2],
        viewport_bounds_range: [-32768.0, 32767.0],
        max_framebuffer_width: MOST_TEXELS_ALONG,
        max_framebuffer_height: MOST_TEXELS_ALONG,
        max_framebuffer_layers: MOST_LAYERS,
        framebuffer_color_sample_counts: SAMPLE_COUNTS,
        framebuffer_depth_sample_counts: SAMPLE_COUNTS,
        framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
        framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
        ..Default::default()
    }
}

/// The same for features.
pub fn features() -> vk::PhysicalDeviceFeatures {
    vk::PhysicalDeviceFeatures::default()
        .texture_compression_bc(true)
        .depth_bias_clamp(true)
        .fragment_stores_and_atomics(true)
        .full_draw_index_uint32(true)
        .independent_blend(true)
        .sample_rate_shading(true)
}

pub unsafe fn create_pass(
    _: vk::Device,
    info: &vk::RenderPassCreateInfo,
    _: Allocator,
    out: Out<vk::RenderPass>,
) -> Result {
    let attachments = array(info.p_attachments, info.attachment_count).iter();
    created(out, RenderPass(attachments.map(|it| it.load_op == vk::AttachmentLoadOp::CLEAR).collect()))
}

pub fn granularity(_: vk::Device, _: vk::RenderPass, out: Out<vk::Extent2D>) {
    out.write(vk::Extent2D { width: 1, height: 1 });
}

pub unsafe fn create_framebuffer(
    _: vk::Device,
    info: &vk::FramebufferCreateInfo,
    _: Allocator,
    out: Out<vk::Framebuffer>,
) -> Result {
    let views = array(info.p_attachments, info.attachment_count).iter().map(|view| view.share()).collect();
    created(out, Framebuffer { views, layers: info.layers })
}

pub unsafe fn begin_pass(buffer: vk::CommandBuffer, info: &vk::RenderPassBeginInfo) {
    let (framebuffer, vk::Rect2D { offset, extent }) = (info.framebuffer.get(), info.render_area);
    let attachments = framebuffer.views.iter().zip(&info.render_pass.get().0);
    for ((view, _), value) in
        attachments.zip(array(info.p_clear_values, info.clear_value_count)).filter(|((_, clears), _)| **clears)
    {
        let corner = view.plane.moved(vk::Offset3D { x: offset.x, y: offset.y, z: 0 });
        let texel = formats::encode(view.texels.format, value.color.uint32);
        fill_box(buffer, corner, [extent.width, extent.height, framebuffer.layers * view.texels.samples], texel);
    }
}

unsafe fn refusal(device: &crate::device::Device, command: &str) -> vk::Result {
    device
        .shared
        .fail(vk::Result::ERROR_FEATURE_NOT_PRESENT, format!("this driver only computes, and has no vk{command}"))
}

pub unsafe fn refuse(device: vk::Device, command: &str) -> Result {
    Err(refusal(device.get(), command))
}

pub unsafe fn refuse_to_record(buffer: vk::CommandBuffer, command: &str) {
    buffer.get().fail(refusal(buffer.get().device(), command));
}

pub unsafe fn create_pipelines(
    device: vk::Device,
    _: vk::PipelineCache,
    count: u32,
    _: Allocator,
    _: Allocator,
    first: *mut vk::Pipeline,
) -> Result {
    first.write_bytes(0, count as usize);
    refuse(device, "CreateGraphicsPipelines")
}

pub fn surface_support(_: vk::PhysicalDevice, _: u32, _: vk::SurfaceKHR, out: Out<vk::Bool32>) -> Result {
    out.write(vk::FALSE);
    Ok(())
}
