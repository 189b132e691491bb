//! The features: one list serves both the query and the check of what a program enables.

use std::ffi::c_void;

use ash::vk::{self, TaggedStructure};

use crate::ffi::{Out, fill, find};

/// Each struct with the features that are on.
macro_rules! features {
    ($($ty:ident { $($feature:ident)* })*) => {
        unsafe fn fill_all(next: *mut c_void) {
            $(fill(next, vk::$ty::default()$(.$feature(true))*);)*
        }

        /// The first struct of a chain that enables a feature which is off.
        unsafe fn first_unmet(next: *const c_void) -> Option<&'static str> {
            $(if asks_for_more(next, vk::$ty::default()$(.$feature(true))*) {
                return Some(stringify!($ty));
            })*
            None
        }
    };
}

// Arithmetic on halves is left off: it is slower than on floats, and programs take it wherever it is offered.
features! {
    PhysicalDeviceVulkan11Features {
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        variable_pointers_storage_buffer variable_pointers
    }
    PhysicalDeviceVulkan12Features {
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        shader_buffer_int64_atomics shader_shared_int64_atomics shader_int8 scalar_block_layout
        uniform_buffer_standard_layout shader_subgroup_extended_types host_query_reset timeline_semaphore
        buffer_device_address vulkan_memory_model vulkan_memory_model_device_scope subgroup_broadcast_dynamic_id
        sampler_mirror_clamp_to_edge descriptor_indexing
        shader_uniform_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_dynamic_indexing
        shader_uniform_buffer_array_non_uniform_indexing shader_sampled_image_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing shader_storage_texel_buffer_array_non_uniform_indexing
        descriptor_binding_uniform_buffer_update_after_bind descriptor_binding_sampled_image_update_after_bind
        descriptor_binding_storage_buffer_update_after_bind descriptor_binding_storage_image_update_after_bind
        descriptor_binding_uniform_texel_buffer_update_after_bind
        descriptor_binding_storage_texel_buffer_update_after_bind descriptor_binding_update_unused_while_pending
        descriptor_binding_partially_bound descriptor_binding_variable_descriptor_count runtime_descriptor_array
    }
    PhysicalDeviceVulkan13Features {
        robust_image_access inline_uniform_block pipeline_creation_cache_control subgroup_size_control
        compute_full_subgroups synchronization2 shader_zero_initialize_workgroup_memory shader_integer_dot_product
        maintenance4 private_data
    }
    PhysicalDevice16BitStorageFeatures {
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
    }
    PhysicalDevice8BitStorageFeatures {
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
    }
    PhysicalDeviceBufferDeviceAddressFeatures { buffer_device_address }
    PhysicalDeviceCooperativeMatrixFeaturesKHR { cooperative_matrix cooperative_matrix_robust_buffer_access }
    PhysicalDeviceDescriptorIndexingFeatures {
        shader_uniform_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_dynamic_indexing
        shader_uniform_buffer_array_non_uniform_indexing shader_sampled_image_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_non_uniform_indexing shader_storage_texel_buffer_array_non_uniform_indexing
        descriptor_binding_uniform_buffer_update_after_bind descriptor_binding_sampled_image_update_after_bind
        descriptor_binding_storage_buffer_update_after_bind descriptor_binding_storage_image_update_after_bind
        descriptor_binding_uniform_texel_buffer_update_after_bind
        descriptor_binding_storage_texel_buffer_update_after_bind descriptor_binding_update_unused_while_pending
        descriptor_binding_partially_bound descriptor_binding_variable_descriptor_count runtime_descriptor_array
    }
    PhysicalDeviceHostQueryResetFeatures { host_query_reset }
    PhysicalDeviceImageRobustnessFeatures { robust_image_access }
    PhysicalDeviceInlineUniformBlockFeatures { inline_uniform_block }
    PhysicalDeviceMaintenance4Features { maintenance4 }
    PhysicalDevicePipelineCreationCacheControlFeatures { pipeline_creation_cache_control }
    PhysicalDeviceRobustness2FeaturesEXT { robust_buffer_access2 null_descriptor }
    PhysicalDeviceScalarBlockLayoutFeatures { scalar_block_layout }
    PhysicalDeviceShaderAtomicFloatFeaturesEXT {
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_buffer_float64_atomics
        shader_buffer_float64_atomic_add shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_shared_float64_atomics shader_shared_float64_atomic_add
    }
    PhysicalDeviceShaderAtomicInt64Features { shader_buffer_int64_atomics shader_shared_int64_atomics }
    PhysicalDeviceShaderFloat16Int8Features { shader_int8 }
    PhysicalDeviceShaderIntegerDotProductFeatures { shader_integer_dot_product }
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types }
    PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control compute_full_subgroups }
    PhysicalDeviceSynchronization2Features { synchronization2 }
    PhysicalDeviceTimelineSemaphoreFeatures { timeline_semaphore }
    PhysicalDeviceUniformBufferStandardLayoutFeatures { uniform_buffer_standard_layout }
    PhysicalDeviceVariablePointersFeatures { variable_pointers_storage_buffer variable_pointers }
    PhysicalDeviceVulkanMemoryModelFeatures { vulkan_memory_model vulkan_memory_model_device_scope }
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR {
        workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
        workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
    }
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures { shader_zero_initialize_workgroup_memory }

    PhysicalDeviceDynamicRenderingFeatures {}
    PhysicalDeviceImagelessFramebufferFeatures {}
    PhysicalDeviceMultiviewFeatures {}
    PhysicalDevicePrivateDataFeatures { private_data }
    PhysicalDeviceProtectedMemoryFeatures {}
    PhysicalDeviceSamplerYcbcrConversionFeatures {}
    PhysicalDeviceSeparateDepthStencilLayoutsFeatures {}
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures {}
    PhysicalDeviceShaderDrawParametersFeatures {}
    PhysicalDeviceShaderTerminateInvocationFeatures {}
    PhysicalDeviceTextureCompressionASTCHDRFeatures {}
}

fn core() -> vk::PhysicalDeviceFeatures {
    crate::graphics::features()
        .shader_storage_image_multisample(true)
        .robust_buffer_access(true)
        .image_cube_array(true)
        .shader_image_gather_extended(true)
        .shader_storage_image_extended_formats(true)
        .shader_storage_image_read_without_format(true)
        .shader_storage_image_write_without_format(true)
        .shader_uniform_buffer_array_dynamic_indexing(true)
        .shader_sampled_image_array_dynamic_indexing(true)
        .shader_storage_buffer_array_dynamic_indexing(true)
        .shader_storage_image_array_dynamic_indexing(true)
        .shader_float64(true)
        .shader_int64(true)
        .shader_int16(true)
}

/// Compares two structs that have nothing but features after their first `header` bytes. Padding may hold anything, so only
/// `TRUE` counts, and not in the last word of a struct whose size may have been rounded up.
unsafe fn exceeds<T>(wanted: &T, offered: &T, header: usize) -> bool {
    let words = (size_of::<T>() - header) / size_of::<vk::Bool32>() - usize::from(header > 0);
    let word = |of: &T, at: usize| std::ptr::from_ref(of).byte_add(header).cast::<vk::Bool32>().add(at).read();
    (0..words).any(|at| word(wanted, at) == vk::TRUE && word(offered, at) == vk::FALSE)
}

unsafe fn asks_for_more<T: TaggedStructure>(next: *const c_void, offered: T) -> bool {
    find::<T>(next).is_some_and(|wanted| exceeds(wanted, &offered, size_of::<vk::BaseInStructure>()))
}

/// The name of a struct in which a program enables a feature that is off.
pub unsafe fn unmet(info: &vk::DeviceCreateInfo) -> Option<&'static str> {
    let wanted =
        info.p_enabled_features.as_ref().or(find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|it| &it.features));
    wanted.filter(|wanted| exceeds(*wanted, &core(), 0)).map(|_| "PhysicalDeviceFeatures").or(first_unmet(info.p_next))
}

pub fn get(_: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceFeatures>) {
    out.write(core());
}

pub unsafe fn get2(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures2) {
    (*out).features = core();
    fill_all((*out).p_next);
}
