//! The physical device: what this CPU offers as one.

pub mod features;
pub mod matrices;
pub mod properties;

use std::ffi::{c_char, c_void};

use ash::vk;

use crate::ffi::{LoaderSlot, Out, Result, enumerate, enumerate_with, handles};
use crate::instance::{Extension, extensions, list_extensions};
use crate::report::Reporter;

handles!(PhysicalDevice => PhysicalDevice);

/// Some programs look for an extension by name even where the core has it.
pub const EXTENSIONS: &[Extension] = extensions![
    ext::descriptor_indexing,
    ext::host_query_reset,
    ext::private_data,
    ext::inline_uniform_block,
    ext::pipeline_creation_cache_control,
    ext::robustness2,
    ext::image_robustness,
    ext::scalar_block_layout,
    ext::shader_atomic_float,
    ext::subgroup_size_control,
    khr::_16bit_storage,
    khr::_8bit_storage,
    khr::bind_memory2,
    khr::buffer_device_address,
    khr::cooperative_matrix,
    khr::copy_commands2,
    khr::dedicated_allocation,
    khr::descriptor_update_template,
    khr::get_memory_requirements2,
    khr::image_format_list,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::maintenance4,
    khr::push_descriptor,
    khr::relaxed_block_layout,
    khr::sampler_mirror_clamp_to_edge,
    khr::shader_atomic_int64,
    khr::shader_float16_int8,
    khr::shader_float_controls,
    khr::shader_integer_dot_product,
    khr::shader_non_semantic_info,
    khr::shader_subgroup_extended_types,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::swapchain,
    khr::synchronization2,
    khr::timeline_semaphore,
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
];

#[repr(C)]
pub struct PhysicalDevice {
    slot: LoaderSlot,
    version: u32,
    /// Unless a pipeline requires another.
    pub subgroup_size: u32,
    pub reporter: Reporter,
}

impl PhysicalDevice {
    pub fn new(version: u32, subgroup_size: u32) -> PhysicalDevice {
        PhysicalDevice { slot: LoaderSlot::default(), version, subgroup_size, reporter: Reporter::default() }
    }
}

pub unsafe fn extensions(
    _: vk::PhysicalDevice,
    _: *const c_char,
    count: *mut u32,
    first: *mut vk::ExtensionProperties,
) -> Result {
    list_extensions(EXTENSIONS, count, first)
}

fn queue_family() -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties {
        // Several clients take no queue that lacks the graphics bit.
        queue_flags: vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER | vk::QueueFlags::GRAPHICS,
        queue_count: 1,
        timestamp_valid_bits: u64::BITS,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

pub unsafe fn queue_families(_: vk::PhysicalDevice, count: *mut u32, first: *mut vk::QueueFamilyProperties) {
    _ = enumerate(count, first, &[queue_family()]);
}

pub unsafe fn queue_families2(_: vk::PhysicalDevice, count: *mut u32, first: *mut vk::QueueFamilyProperties2) {
    _ = enumerate_with(count, first, &[queue_family()], |place, &family| (*place).queue_family_properties = family);
}

fn all_memory() -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Flags;
    let flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags: flags, heap_index: 0 }])
        .memory_heaps(&[vk::MemoryHeap { size: crate::memory::heap_bytes(), flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
}

pub fn memory(_: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceMemoryProperties>) {
    out.write(all_memory());
}

pub unsafe fn memory2(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceMemoryProperties2) {
    (*out).memory_properties = all_memory();
}

pub unsafe fn external_buffers(_: vk::PhysicalDevice, _: *const c_void, out: *mut vk::ExternalBufferProperties) {
    (*out).external_memory_properties = Default::default();
}

pub unsafe fn external_fences(_: vk::PhysicalDevice, _: *const c_void, out: *mut vk::ExternalFenceProperties) {
    out.write(vk::ExternalFenceProperties { p_next: (*out).p_next, ..Default::default() });
}

pub unsafe fn external_semaphores(_: vk::PhysicalDevice, _: *const c_void, out: *mut vk::ExternalSemaphoreProperties) {
    out.write(vk::ExternalSemaphoreProperties { p_next: (*out).p_next, ..Default::default() });
}
