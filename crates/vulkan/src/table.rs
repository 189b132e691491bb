//! Every command by its name, with the number of arguments that it reads. C lets a function ignore those that follow.

use std::ffi::c_void;

use ash::vk;

use crate::commands::{self, compute, transfer};
use crate::descriptors::{self, update};
use crate::ffi::{Result, destroy};
use crate::physical::{self, features, properties};
use crate::pipeline::{self, cache};
use crate::{
    buffer, device, entry, formats, graphics, image, instance, memory, private_data, query, queue, report, sampler,
    sync,
};

/// The kind of handle that a command takes first.
#[derive(Clone, Copy)]
pub enum Level {
    Instance,
    PhysicalDevice,
    Device,
}

type Any = *const c_void;

fn nothing(_: Any) {}

fn success(_: Any) -> Result {
    Ok(())
}

/// For lists that are always empty.
unsafe fn none_at_2(_: Any, count: *mut u32) -> Result {
    count.write(0);
    Ok(())
}

unsafe fn none_at_3(first: Any, _: u64, count: *mut u32) -> Result {
    none_at_2(first, count)
}

unsafe fn none_at_7(first: Any, _: u32, _: u32, _: u32, _: u32, _: u32, count: *mut u32) -> Result {
    none_at_2(first, count)
}

macro_rules! wrap {
    (1 $command:expr) => { wrap!(of1(a) $command) };
    (2 $command:expr) => { wrap!(of2(a b) $command) };
    (3 $command:expr) => { wrap!(of3(a b c) $command) };
    (4 $command:expr) => { wrap!(of4(a b c d) $command) };
    (5 $command:expr) => { wrap!(of5(a b c d e) $command) };
    (6 $command:expr) => { wrap!(of6(a b c d e f) $command) };
    (7 $command:expr) => { wrap!(of7(a b c d e f g) $command) };
    (8 $command:expr) => { wrap!(of8(a b c d e f g h) $command) };
    ($wrapper:ident($($argument:ident)*) $command:expr) => {
        entry::$wrapper(|$($argument),*| {
            let command: unsafe fn($(wrap!(infer $argument)),*) -> _ = $command;
            // SAFETY: the program has called the command of this name.
            unsafe { command($($argument),*) }
        })
    };
    (infer $argument:ident) => { _ };
}

macro_rules! commands {
    ($wanted:ident; $($($name:ident)|+ => $count:tt $command:expr,)*) => {
        match $wanted { $($(stringify!($name))|+ => Some(wrap!($count $command)),)* _ => None }
    };
}

/// Each says its own name as it fails.
macro_rules! refusals {
    ($wanted:ident; $refuse:ident: $($name:ident)*) => {
        match $wanted {
            $(stringify!($name) => Some(wrap!(1 |it| {
                // SAFETY: this is the first argument of the command.
                unsafe { graphics::$refuse(it, stringify!($name)) }
            })),)*
            _ => None,
        }
    };
}

pub fn find(level: Level, name: &str) -> vk::PFN_vkVoidFunction {
    match level {
        Level::Instance => of_instance(name),
        Level::PhysicalDevice => of_physical_device(name),
        Level::Device => of_device(name).or_else(|| of_command_buffer(name)).or_else(|| of_graphics(name)),
    }
}

fn of_instance(name: &str) -> vk::PFN_vkVoidFunction {
    commands! { name;
        GetInstanceProcAddr => 2 entry::instance_command,
        EnumerateInstanceVersion => 1 instance::version,
        EnumerateInstanceExtensionProperties => 3 instance::extensions_of_instance,
        CreateInstance => 3 instance::create,
        DestroyInstance => 2 instance::destroy,
        EnumeratePhysicalDevices => 3 instance::physical_devices,
        EnumeratePhysicalDeviceGroups => 3 instance::device_groups,
        CreateDebugUtilsMessengerEXT => 4 report::create_messenger,
        DestroyDebugUtilsMessengerEXT => 3 report::destroy_messenger,
        SubmitDebugUtilsMessageEXT | DestroySurfaceKHR => 1 nothing,
    }
}

fn of_physical_device(name: &str) -> vk::PFN_vkVoidFunction {
    commands! { name;
        CreateDevice => 4 device::create,
        EnumerateDeviceExtensionProperties => 4 physical::extensions,
        GetPhysicalDeviceFeatures => 2 features::get,
        GetPhysicalDeviceFeatures2 => 2 features::get2,
        GetPhysicalDeviceProperties => 2 properties::get,
        GetPhysicalDeviceProperties2 => 2 properties::get2,
        GetPhysicalDeviceQueueFamilyProperties => 3 physical::queue_families,
        GetPhysicalDeviceQueueFamilyProperties2 => 3 physical::queue_families2,
        GetPhysicalDeviceMemoryProperties => 2 physical::memory,
        GetPhysicalDeviceMemoryProperties2 => 2 physical::memory2,
        GetPhysicalDeviceFormatProperties => 3 formats::get,
        GetPhysicalDeviceFormatProperties2 => 3 formats::get2,
        GetPhysicalDeviceImageFormatProperties => 7 formats::of_image,
        GetPhysicalDeviceImageFormatProperties2 => 3 formats::of_image2,
        GetPhysicalDeviceCooperativeMatrixPropertiesKHR => 3 physical::matrices::list,
        GetPhysicalDeviceExternalBufferProperties => 3 physical::external_buffers,
        GetPhysicalDeviceExternalFenceProperties => 3 physical::external_fences,
        GetPhysicalDeviceExternalSemaphoreProperties => 3 physical::external_semaphores,
        GetPhysicalDeviceSparseImageFormatProperties => 7 none_at_7,
        GetPhysicalDeviceSparseImageFormatProperties2 | GetPhysicalDevicePresentRectanglesKHR => 3 none_at_3,
        GetPhysicalDeviceSurfaceFormatsKHR | GetPhysicalDeviceSurfacePresentModesKHR => 3 none_at_3,
        GetPhysicalDeviceToolProperties | EnumerateDeviceLayerProperties => 2 none_at_2,
        GetPhysicalDeviceSurfaceSupportKHR => 4 graphics::surface_support,
        GetPhysicalDeviceSurfaceCapabilitiesKHR => 1 |_: Any| Result::<()>::Err(vk::Result::ERROR_SURFACE_LOST_KHR),
    }
}

fn of_device(name: &str) -> vk::PFN_vkVoidFunction {
    commands! { name;
        GetDeviceProcAddr => 2 entry::device_command,
        DestroyDevice => 2 device::destroy,
        GetDeviceQueue => 4 device::queue,
        GetDeviceQueue2 => 3 device::queue2,
        DeviceWaitIdle => 1 device::wait_idle,
        QueueSubmit => 4 queue::submit,
        QueueSubmit2 => 4 queue::submit2,
        QueueBindSparse | QueuePresentKHR => 1 |_: Any| Result::<()>::Err(vk::Result::ERROR_FEATURE_NOT_PRESENT),
        GetDeviceGroupPeerMemoryFeatures => 5 memory::peer_features,
        QueueWaitIdle => 1 queue::wait_idle,

        AllocateMemory => 4 memory::allocate,
        FreeMemory => 3 destroy::<vk::DeviceMemory>,
        MapMemory => 6 memory::map,
        GetDeviceMemoryCommitment => 3 memory::commitment,
        UnmapMemory | TrimCommandPool => 1 nothing,
        FlushMappedMemoryRanges | InvalidateMappedMemoryRanges => 1 success,

        CreateBuffer => 4 buffer::create,
        DestroyBuffer => 3 destroy::<vk::Buffer>,
        GetBufferMemoryRequirements => 3 buffer::requirements,
        GetBufferMemoryRequirements2 => 3 buffer::requirements2,
        GetDeviceBufferMemoryRequirements => 3 buffer::requirements_of_info,
        BindBufferMemory => 4 buffer::bind,
        BindBufferMemory2 => 3 buffer::bind2,
        GetBufferDeviceAddress => 2 buffer::address,
        GetBufferOpaqueCaptureAddress | GetDeviceMemoryOpaqueCaptureAddress => 1 |_: Any| 0u64,
        CreateBufferView => 4 buffer::create_view,
        DestroyBufferView => 3 destroy::<vk::BufferView>,

        CreateImage => 4 image::create,
        DestroyImage => 3 destroy::<vk::Image>,
        GetImageMemoryRequirements => 3 image::requirements,
        GetImageMemoryRequirements2 => 3 image::requirements2,
        GetDeviceImageMemoryRequirements => 3 image::requirements_of_info,
        GetImageSparseMemoryRequirements | GetImageSparseMemoryRequirements2 => 3 none_at_3,
        GetDeviceImageSparseMemoryRequirements => 3 none_at_3,
        BindImageMemory => 4 image::bind,
        BindImageMemory2 => 3 image::bind2,
        GetImageSubresourceLayout => 4 image::layout,
        CreateImageView => 4 image::create_view,
        DestroyImageView => 3 destroy::<vk::ImageView>,
        CreateSampler => 4 sampler::create,
        DestroySampler => 3 destroy::<vk::Sampler>,

        CreateDescriptorSetLayout => 4 descriptors::create_layout,
        DestroyDescriptorSetLayout => 3 destroy::<vk::DescriptorSetLayout>,
        GetDescriptorSetLayoutSupport => 3 descriptors::layout_support,
        CreateDescriptorPool => 4 descriptors::create_pool,
        DestroyDescriptorPool => 3 destroy::<vk::DescriptorPool>,
        ResetDescriptorPool => 2 descriptors::reset_pool,
        AllocateDescriptorSets => 3 descriptors::allocate,
        FreeDescriptorSets => 4 descriptors::free,
        UpdateDescriptorSets => 5 update::update,
        CreateDescriptorUpdateTemplate => 4 update::create_template,
        DestroyDescriptorUpdateTemplate => 3 destroy::<vk::DescriptorUpdateTemplate>,
        UpdateDescriptorSetWithTemplate => 4 update::update_by_template,

        CreateShaderModule => 4 pipeline::create_module,
        DestroyShaderModule => 3 destroy::<vk::ShaderModule>,
        CreatePipelineLayout => 4 pipeline::create_layout,
        DestroyPipelineLayout => 3 destroy::<vk::PipelineLayout>,
        CreateComputePipelines => 6 pipeline::create,
        DestroyPipeline => 3 destroy::<vk::Pipeline>,
        CreatePipelineCache => 4 cache::create,
        DestroyPipelineCache => 3 destroy::<vk::PipelineCache>,
        GetPipelineCacheData => 4 cache::data,
        MergePipelineCaches => 4 cache::merge,

        CreateFence => 4 sync::create_fence,
        DestroyFence => 3 destroy::<vk::Fence>,
        ResetFences => 3 sync::reset_fences,
        GetFenceStatus => 2 sync::fence_status,
        WaitForFences => 5 sync::wait_for_fences,
        CreateSemaphore => 4 sync::create_semaphore,
        DestroySemaphore => 3 destroy::<vk::Semaphore>,
        GetSemaphoreCounterValue => 3 sync::semaphore_value,
        SignalSemaphore => 2 sync::signal_semaphore,
        WaitSemaphores => 3 sync::wait_for_semaphores,
        CreateEvent => 4 sync::create_event,
        DestroyEvent => 3 destroy::<vk::Event>,
        GetEventStatus => 2 sync::event_status,
        SetEvent => 2 sync::set_event::<1>,
        ResetEvent => 2 sync::set_event::<0>,

        CreateQueryPool => 4 query::create,
        DestroyQueryPool => 3 destroy::<vk::QueryPool>,
        ResetQueryPool => 4 query::reset,
        GetQueryPoolResults => 8 query::results,

        CreateCommandPool => 4 commands::create_pool,
        DestroyCommandPool => 3 destroy::<vk::CommandPool>,
        ResetCommandPool => 2 commands::reset_pool,
        AllocateCommandBuffers => 3 commands::allocate,
        FreeCommandBuffers => 4 commands::free,

        CreatePrivateDataSlot => 4 private_data::create,
        DestroyPrivateDataSlot => 3 private_data::destroy,
        SetPrivateData => 5 private_data::set,
        GetPrivateData => 5 private_data::get,

        SetDebugUtilsObjectNameEXT => 2 pipeline::set_name,
        SetDebugUtilsObjectTagEXT => 1 success,
        QueueBeginDebugUtilsLabelEXT | QueueEndDebugUtilsLabelEXT | QueueInsertDebugUtilsLabelEXT => 1 nothing,
    }
}

fn of_command_buffer(name: &str) -> vk::PFN_vkVoidFunction {
    commands! { name;
        BeginCommandBuffer | ResetCommandBuffer => 1 commands::reset,
        EndCommandBuffer => 1 commands::end,
        CmdExecuteCommands => 3 commands::execute,

        CmdBindPipeline => 3 compute::bind_pipeline,
        CmdBindDescriptorSets => 8 compute::bind_sets,
        CmdPushDescriptorSetKHR => 6 compute::push_set,
        CmdPushDescriptorSetWithTemplateKHR => 5 compute::push_by_template,
        CmdPushConstants => 6 compute::push_constants,
        CmdDispatch => 4 compute::dispatch,
        CmdDispatchBase => 7 compute::dispatch_base,
        CmdDispatchIndirect => 3 compute::dispatch_indirect,

        CmdCopyBuffer => 5 transfer::copy_buffer,
        CmdCopyBuffer2 => 2 transfer::copy_buffer2,
        CmdCopyImage => 7 transfer::copy_image,
        CmdCopyImage2 => 2 transfer::copy_image2,
        CmdCopyBufferToImage => 6 transfer::upload,
        CmdCopyBufferToImage2 => 2 transfer::upload2,
        CmdCopyImageToBuffer => 6 transfer::download,
        CmdCopyImageToBuffer2 => 2 transfer::download2,
        CmdUpdateBuffer => 5 transfer::update,
        CmdFillBuffer => 5 transfer::fill,
        CmdClearColorImage => 6 transfer::clear_colour,
        CmdClearDepthStencilImage => 6 transfer::clear_depth,

        CmdSetEvent | CmdSetEvent2 => 2 sync::record_event::<1>,
        CmdResetEvent | CmdResetEvent2 => 2 sync::record_event::<0>,
        CmdWaitEvents | CmdWaitEvents2 => 3 sync::record_wait,
        CmdResetQueryPool => 4 query::record_reset,
        CmdWriteTimestamp => 4 query::record_timestamp::<vk::PipelineStageFlags>,
        CmdWriteTimestamp2 => 4 query::record_timestamp::<vk::PipelineStageFlags2>,
        CmdCopyQueryPoolResults => 8 query::record_copy,
        CmdPipelineBarrier | CmdPipelineBarrier2 | CmdSetDeviceMask => 1 nothing,
        CmdBeginDebugUtilsLabelEXT | CmdEndDebugUtilsLabelEXT | CmdInsertDebugUtilsLabelEXT => 1 nothing,
    }
}

fn of_graphics(name: &str) -> vk::PFN_vkVoidFunction {
    let served = commands! { name;
        CreateRenderPass => 4 graphics::create_pass,
        DestroyRenderPass => 3 destroy::<vk::RenderPass>,
        CreateFramebuffer => 4 graphics::create_framebuffer,
        DestroyFramebuffer => 3 destroy::<vk::Framebuffer>,
        CmdBeginRenderPass | CmdBeginRenderPass2 => 2 graphics::begin_pass,
        GetRenderAreaGranularity => 3 graphics::granularity,
        CreateGraphicsPipelines => 6 graphics::create_pipelines,
        CmdEndRenderPass | CmdEndRenderPass2 | CmdNextSubpass | CmdNextSubpass2 | CmdSetViewport | CmdSetScissor
            | CmdSetLineWidth | CmdSetDepthBias | CmdSetBlendConstants | CmdSetDepthBounds | CmdSetStencilCompareMask
            | CmdSetStencilWriteMask | CmdSetStencilReference | CmdBindIndexBuffer | CmdBindVertexBuffers
            | CmdBindVertexBuffers2 | CmdSetCullMode | CmdSetFrontFace | CmdSetPrimitiveTopology | CmdSetViewportWithCount
            | CmdSetScissorWithCount | CmdSetDepthTestEnable | CmdSetDepthWriteEnable | CmdSetDepthCompareOp
            | CmdSetDepthBoundsTestEnable | CmdSetStencilTestEnable | CmdSetStencilOp | CmdSetRasterizerDiscardEnable
            | CmdSetDepthBiasEnable | CmdSetPrimitiveRestartEnable
            | DestroySwapchainKHR | DestroySamplerYcbcrConversion => 1 nothing,
    };
    let creations = refusals! { name; refuse:
    CreateRenderPass2 CreateSwapchainKHR GetSwapchainImagesKHR AcquireNextImageKHR AcquireNextImage2KHR
    CreateSamplerYcbcrConversion };
    let recordings = refusals! { name; refuse_to_record:
        CmdDraw CmdDrawIndexed CmdDrawIndirect CmdDrawIndexedIndirect CmdDrawIndirectCount CmdDrawIndexedIndirectCount
        CmdBlitImage CmdBlitImage2 CmdResolveImage CmdResolveImage2 CmdClearAttachments CmdBeginRendering CmdEndRendering
        CmdBeginQuery CmdEndQuery
    };
    served.or(creations).or(recordings)
}
