//! The properties and the limits.

use std::ffi::CString;

use abreast::Target;
use ash::vk;

use crate::ffi::{Handle, Out, fill};
use crate::pipeline::cache;

pub const PUSH_CONSTANT_BYTES: usize = 256;
pub const MOST_SETS: usize = 8;
/// A line of the cache.
pub const ALIGNMENT: u64 = 64;
pub const MOST_TEXELS_ALONG: u32 = 1 << 14;
pub const MOST_LAYERS: u32 = 1 << 11;
/// So that no array has 2³¹ elements, as the compiler assumes.
const BUFFER_RANGE: u32 = i32::MAX as u32 - 15;
pub const DESCRIPTORS: u32 = 1 << 16;
/// 1, 2, 4 and 8.
pub const SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(0b1111);
const INVOCATIONS: u32 = 1024;
const SUBGROUP_SIZES: [u32; 2] = [4, 64];
const INLINE_BYTES: u32 = 4096;

fn limits() -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MOST_TEXELS_ALONG,
        max_image_dimension2_d: MOST_TEXELS_ALONG,
        max_image_dimension3_d: MOST_LAYERS,
        max_image_dimension_cube: MOST_TEXELS_ALONG,
        max_image_array_layers: MOST_LAYERS,
        max_texel_buffer_elements: 1 << 27,
        max_uniform_buffer_range: 1 << 20,
        max_storage_buffer_range: BUFFER_RANGE,
        max_push_constants_size: PUSH_CONSTANT_BYTES as u32,
        max_memory_allocation_count: u32::MAX,
        max_sampler_allocation_count: u32::MAX,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: MOST_SETS as u32,
        max_per_stage_descriptor_samplers: DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: DESCRIPTORS,
        max_per_stage_descriptor_storage_images: DESCRIPTORS,
        max_per_stage_resources: 8 * DESCRIPTORS,
        max_descriptor_set_samplers: DESCRIPTORS,
        max_descriptor_set_uniform_buffers: DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: DESCRIPTORS,
        max_descriptor_set_storage_buffers: DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: DESCRIPTORS,
        max_descriptor_set_sampled_images: DESCRIPTORS,
        max_descriptor_set_storage_images: DESCRIPTORS,
        max_compute_shared_memory_size: 1 << 16,
        max_compute_work_group_count: [i32::MAX as u32 / INVOCATIONS; 3],
        max_compute_work_group_invocations: INVOCATIONS,
        max_compute_work_group_size: [INVOCATIONS; 3],
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 1.0,
        min_memory_map_alignment: ALIGNMENT as usize,
        min_texel_buffer_offset_alignment: 16,
        min_uniform_buffer_offset_alignment: 16,
        min_storage_buffer_offset_alignment: 16,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        sampled_image_color_sample_counts: SAMPLE_COUNTS,
        sampled_image_integer_sample_counts: SAMPLE_COUNTS,
        sampled_image_depth_sample_counts: SAMPLE_COUNTS,
        sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
        storage_image_sample_counts: SAMPLE_COUNTS,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: 1,
        ..crate::graphics::limits()
    }
}

unsafe fn core(device: vk::PhysicalDevice) -> vk::PhysicalDeviceProperties {
    let [major, minor, patch] =
        [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")]
            .map(|part| part.parse().unwrap_or(0));
    let properties = vk::PhysicalDeviceProperties {
        api_version: device.get().version,
        driver_version: vk::make_api_version(0, major, minor, patch),
        device_type: vk::PhysicalDeviceType::CPU,
        pipeline_cache_uuid: cache::build_id(),
        limits: limits(),
        ..Default::default()
    };
    properties
        .device_name(&CString::new(format!("abreast ({})", Target::host())).unwrap_or_default())
        .unwrap_or(properties)
}

pub unsafe fn get(device: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceProperties>) {
    out.write(core(device));
}

/// The struct of an extension, with the same fields of the struct of a version.
macro_rules! part {
    ($next:ident, $ty:ident, $whole:ident: $($field:ident)*) => {
        fill($next, vk::$ty { $($field: $whole.$field,)* ..Default::default() })
    };
}

pub unsafe fn get2(device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2) {
    use vk::SubgroupFeatureFlags as Can;
    (*out).properties = core(device);
    let (next, compute, yes) = ((*out).p_next, vk::ShaderStageFlags::COMPUTE, vk::TRUE);
    let operations =
        [Can::VOTE, Can::ARITHMETIC, Can::BALLOT, Can::SHUFFLE, Can::SHUFFLE_RELATIVE, Can::CLUSTERED, Can::QUAD];
    let v1 = vk::PhysicalDeviceVulkan11Properties {
        device_uuid: *b"abreast's device",
        driver_uuid: cache::build_id(),
        subgroup_size: device.get().subgroup_size,
        subgroup_supported_stages: compute,
        subgroup_supported_operations: operations.into_iter().fold(Can::BASIC, |all, one| all | one),
        max_per_set_descriptors: 8 * DESCRIPTORS,
        max_memory_allocation_size: crate::memory::heap_bytes(),
        ..Default::default()
    };
    let v2 = vk::PhysicalDeviceVulkan12Properties {
        denorm_behavior_independence: vk::ShaderFloatControlsIndependence::NONE,
        rounding_mode_independence: vk::ShaderFloatControlsIndependence::NONE,
        shader_signed_zero_inf_nan_preserve_float16: yes,
        shader_signed_zero_inf_nan_preserve_float32: yes,
        shader_signed_zero_inf_nan_preserve_float64: yes,
        shader_denorm_preserve_float16: yes,
        shader_denorm_preserve_float32: yes,
        shader_denorm_preserve_float64: yes,
        shader_rounding_mode_rte_float16: yes,
        shader_rounding_mode_rte_float32: yes,
        shader_rounding_mode_rte_float64: yes,
        max_timeline_semaphore_value_difference: u64::MAX,
        max_update_after_bind_descriptors_in_all_pools: u32::MAX,
        robust_buffer_access_update_after_bind: yes,
        max_per_stage_update_after_bind_resources: 8 * DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_samplers: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_uniform_buffers: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_buffers: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_sampled_images: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_images: DESCRIPTORS,
        max_descriptor_set_update_after_bind_samplers: DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers: DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers: DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: DESCRIPTORS,
        max_descriptor_set_update_after_bind_sampled_images: DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_images: DESCRIPTORS,
        ..Default::default()
    };
    let v2 = v2.driver_name(c"abreast").and_then(|it| it.driver_info(c"compute and transfer only")).unwrap_or(v2);
    let v3 = vk::PhysicalDeviceVulkan13Properties {
        min_subgroup_size: SUBGROUP_SIZES[0],
        max_subgroup_size: SUBGROUP_SIZES[1],
        max_compute_workgroup_subgroups: INVOCATIONS / SUBGROUP_SIZES[0],
        required_subgroup_size_stages: compute,
        max_inline_uniform_block_size: INLINE_BYTES,
        max_per_stage_descriptor_inline_uniform_blocks: MOST_SETS as u32,
        max_descriptor_set_inline_uniform_blocks: MOST_SETS as u32,
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: MOST_SETS as u32,
        max_descriptor_set_update_after_bind_inline_uniform_blocks: MOST_SETS as u32,
        max_inline_uniform_total_size: MOST_SETS as u32 * INLINE_BYTES,
        storage_texel_buffer_offset_alignment_bytes: 16,
        uniform_texel_buffer_offset_alignment_bytes: 16,
        max_buffer_size: v1.max_memory_allocation_size,
        ..Default::default()
    };
    fill(next, v1);
    fill(next, v2);
    fill(next, v3);
    part!(next, PhysicalDeviceIDProperties, v1: device_uuid driver_uuid);
    part!(next, PhysicalDeviceMaintenance3Properties, v1: max_per_set_descriptors max_memory_allocation_size);
    part!(next, PhysicalDeviceDriverProperties, v2: driver_name driver_info);
    part!(next, PhysicalDeviceTimelineSemaphoreProperties, v2: max_timeline_semaphore_value_difference);
    part!(next, PhysicalDeviceFloatControlsProperties, v2: denorm_behavior_independence rounding_mode_independence
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64 shader_denorm_preserve_float16 shader_denorm_preserve_float32
        shader_denorm_preserve_float64 shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
        shader_rounding_mode_rte_float64);
    part!(next, PhysicalDeviceSubgroupSizeControlProperties, v3: min_subgroup_size max_subgroup_size
        max_compute_workgroup_subgroups required_subgroup_size_stages);
    part!(next, PhysicalDeviceInlineUniformBlockProperties, v3: max_inline_uniform_block_size
        max_per_stage_descriptor_inline_uniform_blocks max_descriptor_set_inline_uniform_blocks
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
        max_descriptor_set_update_after_bind_inline_uniform_blocks);
    part!(next, PhysicalDeviceTexelBufferAlignmentProperties, v3: storage_texel_buffer_offset_alignment_bytes
        uniform_texel_buffer_offset_alignment_bytes);
    part!(next, PhysicalDeviceMaintenance4Properties, v3: max_buffer_size);
    let subgroups = vk::PhysicalDeviceSubgroupProperties::default().subgroup_size(v1.subgroup_size);
    fill(next, subgroups.supported_stages(compute).supported_operations(v1.subgroup_supported_operations));
    fill(next, vk::PhysicalDevicePushDescriptorPropertiesKHR::default().max_push_descriptors(32));
    let robustness = vk::PhysicalDeviceRobustness2PropertiesEXT::default();
    fill(
        next,
        robustness.robust_storage_buffer_access_size_alignment(4).robust_uniform_buffer_access_size_alignment(4),
    );
    fill(next, vk::PhysicalDeviceDepthStencilResolveProperties::default());
    part!(next, PhysicalDeviceDescriptorIndexingProperties, v2: max_per_stage_update_after_bind_resources
        max_update_after_bind_descriptors_in_all_pools robust_buffer_access_update_after_bind
        max_per_stage_descriptor_update_after_bind_samplers max_per_stage_descriptor_update_after_bind_uniform_buffers
        max_per_stage_descriptor_update_after_bind_storage_buffers
        max_per_stage_descriptor_update_after_bind_sampled_images
        max_per_stage_descriptor_update_after_bind_storage_images max_descriptor_set_update_after_bind_samplers
        max_descriptor_set_update_after_bind_uniform_buffers
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic
        max_descriptor_set_update_after_bind_storage_buffers
        max_descriptor_set_update_after_bind_storage_buffers_dynamic
        max_descriptor_set_update_after_bind_sampled_images max_descriptor_set_update_after_bind_storage_images);
    fill(
        next,
        vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default().cooperative_matrix_supported_stages(compute),
    );
    fill(next, vk::PhysicalDeviceMultiviewProperties::default());
    fill(next, vk::PhysicalDevicePointClippingProperties::default());
    fill(next, vk::PhysicalDeviceProtectedMemoryProperties::default());
    fill(next, vk::PhysicalDeviceSamplerFilterMinmaxProperties::default());
    fill(next, vk::PhysicalDeviceShaderIntegerDotProductProperties::default());
}
