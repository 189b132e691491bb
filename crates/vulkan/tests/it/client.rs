//! A small Vulkan program, which destroys what it has made and fails if the validation layer has spoken.

use std::cell::RefCell;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use abreast_base::{Diagnostics, SourceMap};
use ash::vk;

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("vulkan")
}

pub static LOADER: LazyLock<ash::Entry> = LazyLock::new(|| unsafe {
    let library = std::env::current_exe().unwrap().with_file_name("libabreast_vulkan.so");
    let manifest = scratch().join("driver.json");
    std::fs::create_dir_all(scratch()).unwrap();
    if std::env::var_os("VK_DRIVER_FILES").is_none_or(|given| given != manifest) {
        let text = format!(
            r#"{{"file_format_version": "1.0.0", "ICD": {{"library_path": {library:?}, "api_version": "1.3.0"}}}}"#
        );
        std::fs::write(&manifest, text).unwrap();
        std::env::set_var("VK_DRIVER_FILES", manifest);
        std::env::set_var("ABREAST_CACHE", "");
    }
    ash::Entry::load().unwrap()
});

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

pub struct Client {
    pub instance: ash::Instance,
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub pool: vk::CommandPool,
    pub messages: Box<Mutex<Vec<String>>>,
    messenger: vk::DebugUtilsMessengerEXT,
    cleanups: RefCell<Vec<Cleanup>>,
}

unsafe extern "system" fn note(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    let message = (*data).message_as_c_str().unwrap().to_string_lossy().into();
    (*messages.cast::<Mutex<Vec<String>>>()).lock().unwrap().push(message);
    vk::FALSE
}

/// Makes an object, and has it destroyed with the client.
macro_rules! make {
    ($client:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let object = $client.device.$create(&$info, None).unwrap();
        $client.later(move |device| device.$destroy(object, None));
        object
    }};
}
pub(crate) use make;

impl Client {
    pub unsafe fn new() -> Client {
        Client::with_layers(&[c"VK_LAYER_KHRONOS_validation".as_ptr()])
    }

    pub unsafe fn with_layers(layers: &[*const std::ffi::c_char]) -> Client {
        let (application, extensions) =
            (vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3), [ash::ext::debug_utils::NAME.as_ptr()]);
        let info =
            vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
        let (instance, messages) =
            (LOADER.create_instance(&info.enabled_layer_names(layers), None).unwrap(), Box::default());
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL | vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(note))
            .user_data(std::ptr::from_ref::<Mutex<_>>(&messages).cast_mut().cast());
        let messenger =
            ash::ext::debug_utils::Instance::new(&LOADER, &instance).create_debug_utils_messenger(&info, None).unwrap();

        let (queues, extensions) = (
            [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])],
            [ash::khr::push_descriptor::NAME.as_ptr()],
        );
        let mut v2 = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .runtime_descriptor_array(true)
            .shader_sampled_image_array_non_uniform_indexing(true)
            .descriptor_binding_partially_bound(true)
            .descriptor_binding_variable_descriptor_count(true)
            .descriptor_binding_sampled_image_update_after_bind(true);
        let mut v3 = vk::PhysicalDeviceVulkan13Features::default()
            .subgroup_size_control(true)
            .maintenance4(true)
            .inline_uniform_block(true)
            .private_data(true);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let device = instance.create_device(physical, &info.push_next(&mut v2).push_next(&mut v3), None).unwrap();
        let (queue, pool) = (device.get_device_queue(0, 0), vk::CommandPool::null());
        let mut client = Client { instance, device, queue, pool, messages, messenger, cleanups: RefCell::default() };
        client.pool = make!(client, create_command_pool, destroy_command_pool, vk::CommandPoolCreateInfo::default());
        client
    }

    pub fn later(&self, cleanup: impl FnOnce(&ash::Device) + 'static) {
        self.cleanups.borrow_mut().push(Box::new(cleanup));
    }

    pub unsafe fn memory(&self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        make!(self, allocate_memory, free_memory, vk::MemoryAllocateInfo::default().allocation_size(needs.size))
    }

    /// With its mapped words.
    pub unsafe fn buffer(&self, words: &[u32]) -> (vk::Buffer, *mut [u32]) {
        use vk::BufferUsageFlags as Use;
        let usage = Use::STORAGE_BUFFER
            | Use::TRANSFER_SRC
            | Use::TRANSFER_DST
            | Use::INDIRECT_BUFFER
            | Use::UNIFORM_TEXEL_BUFFER;
        let buffer = make!(
            self,
            create_buffer,
            destroy_buffer,
            vk::BufferCreateInfo::default().size(size_of_val(words) as u64).usage(usage)
        );
        let memory = self.memory(self.device.get_buffer_memory_requirements(buffer));
        self.device.bind_buffer_memory(buffer, memory, 0).unwrap();
        let first = self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast::<u32>();
        first.copy_from(words.as_ptr(), words.len());
        (buffer, std::ptr::slice_from_raw_parts_mut(first, words.len()))
    }

    /// With the layout of one set of these kinds, and 4 bytes of push constants.
    pub unsafe fn layouts(
        &self,
        kinds: &[vk::DescriptorType],
        flags: vk::DescriptorSetLayoutCreateFlags,
    ) -> (vk::DescriptorSetLayout, vk::PipelineLayout) {
        let stage_flags = vk::ShaderStageFlags::COMPUTE;
        let binding = |(binding, &descriptor_type)| vk::DescriptorSetLayoutBinding {
            binding,
            descriptor_type,
            descriptor_count: 1,
            stage_flags,
            ..Default::default()
        };
        let bindings: Vec<_> = (0..).zip(kinds).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).flags(flags);
        self.layouts_of(info)
    }

    pub unsafe fn layouts_of(
        &self,
        info: vk::DescriptorSetLayoutCreateInfo,
    ) -> (vk::DescriptorSetLayout, vk::PipelineLayout) {
        let stage_flags = vk::ShaderStageFlags::COMPUTE;
        let (sets, ranges) = (
            [make!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, info)],
            [vk::PushConstantRange { stage_flags, offset: 0, size: 4 }],
        );
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        (sets[0], make!(self, create_pipeline_layout, destroy_pipeline_layout, info))
    }

    pub unsafe fn pipeline(
        &self,
        glsl: &str,
        layout: vk::PipelineLayout,
        stage: vk::PipelineShaderStageCreateInfo,
        cache: vk::PipelineCache,
    ) -> Result<vk::Pipeline, vk::Result> {
        let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        let file = sources.add("test.comp", format!("#version 460\n{glsl}"));
        let options =
            abreast_glsl::Options { is_fragment: false, most_invocations: 1024, defines: &[], include_dirs: &[] };
        let words =
            abreast_glsl::compile(file, &options, &mut sources, &mut diagnostics).expect("the GLSL compiles").words;
        let module = make!(
            self,
            create_shader_module,
            destroy_shader_module,
            vk::ShaderModuleCreateInfo::default().code(&words)
        );
        let stage = stage.stage(vk::ShaderStageFlags::COMPUTE).module(module).name(c"main");
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(layout)
            .flags(vk::PipelineCreateFlags::DISPATCH_BASE);
        let pipeline = self.device.create_compute_pipelines(cache, &[info], None).map_err(|it| it.1)?[0];
        self.later(move |device| device.destroy_pipeline(pipeline, None));
        Ok(pipeline)
    }

    /// Binds a pipeline, and pushes a buffer for each of its bindings.
    pub unsafe fn bind(
        &self,
        commands: vk::CommandBuffer,
        pipeline: vk::Pipeline,
        layout: vk::PipelineLayout,
        buffers: &[vk::Buffer],
    ) {
        let infos: Vec<_> = buffers
            .iter()
            .map(|&buffer| vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE })
            .collect();
        let write =
            vk::WriteDescriptorSet::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER).buffer_info(&infos);
        self.device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        let extension = ash::khr::push_descriptor::Device::new(&self.instance, &self.device);
        extension.cmd_push_descriptor_set(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, &[write]);
    }

    pub unsafe fn record(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<vk::CommandBuffer, vk::Result> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        let commands = self.device.allocate_command_buffers(&info)?[0];
        self.device.begin_command_buffer(commands, &Default::default())?;
        record(commands);
        self.device.end_command_buffer(commands).map(|()| commands)
    }

    pub unsafe fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let commands = [self.record(record).unwrap()];
        self.device
            .queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())
            .unwrap();
        self.device.queue_wait_idle(self.queue).unwrap();
    }

    /// What has been reported so far.
    pub fn take_messages(&self) -> String {
        std::mem::take(&mut *self.messages.lock().unwrap()).join("\n")
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        unsafe {
            self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(&self.device));
            self.device.destroy_device(None);
            ash::ext::debug_utils::Instance::new(&LOADER, &self.instance)
                .destroy_debug_utils_messenger(self.messenger, None);
            self.instance.destroy_instance(None);
        }
        assert!(std::thread::panicking() || self.messages.lock().unwrap().is_empty(), "{}", self.take_messages());
    }
}
