//! Compute pipelines. One is only read and checked when it is made. Its code waits for the first dispatch, which tells the
//! formats, the samplers and whether descriptors overlap.

pub mod cache;
mod check;
pub mod dispatch;
mod late;
pub mod profile;
mod save;
mod variant;

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use abreast::shader::{self, Interface, ResourceSettings};
use abreast::{Options, Source, Target, Warnings};
use ash::vk;
use xxhash_rust::xxh3::xxh3_128;

use self::cache::Cache;
use self::late::Late;
use self::variant::Variant;
use crate::descriptors;
use crate::device::{Device, Pool};
use crate::ffi::{Allocator, Handle, Out, Result, array, created, find, handles, lock};

handles!(ShaderModule => Module, PipelineLayout => Layout, Pipeline => Pipeline);

pub struct Module(Vec<u8>);

pub struct Layout(pub Vec<Option<Arc<descriptors::Layout>>>);

pub struct Pipeline {
    recipe: Arc<Recipe>,
    /// With the default of all that is bound late.
    interface: Interface,
    variants: Mutex<Vec<Arc<Variant>>>,
}

/// What every variant of a pipeline is compiled from.
struct Recipe {
    source: Source,
    /// Of the source and the options.
    hash: u128,
    options: Options,
    cache: Option<Arc<Cache>>,
    /// The entry point's, unless the program gives another.
    name: Mutex<String>,
}

impl Recipe {
    fn id(&self) -> String {
        format!("{:08x}", self.hash as u32)
    }

    fn title(&self) -> String {
        format!("{} {}", self.id(), lock(&self.name))
    }
}

impl Pipeline {
    unsafe fn new(device: &Device, cache: vk::PipelineCache, info: &vk::ComputePipelineCreateInfo) -> Result<Pipeline> {
        if info.flags.contains(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        let (stage, mut options) = (&info.stage, Options::default());
        let (spirv, entry) = (&stage.module.get().0, CStr::from_ptr(stage.p_name).to_string_lossy());
        let required = find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.p_next);
        options.targets.push(
            Target::host()
                .with_width(required.map_or(device.shared.physical.subgroup_size, |it| it.required_subgroup_size)),
        );
        options.warnings = Warnings::None;

        let settings = &mut options.shader.settings;
        settings.entry = Some(entry.to_string());
        settings.constants = stage.p_specialization_info.as_ref().map(|it| constants(it)).unwrap_or_default();
        for (set, layout) in info.layout.get().0.iter().enumerate().filter_map(|(set, it)| Some((set, it.as_ref()?))) {
            let lengths = layout.arrays().map(|(number, length)| (format!("{set}.{number}"), Some(length)));
            // Any count of samples will do until descriptors tell.
            settings.resources.extend(
                lengths
                    .map(|(slot, length)| (slot, ResourceSettings { length, samples: Some(1), ..Default::default() })),
            );
        }
        settings.one_thread = device.threads() == 1;

        let hash = xxh3_128(format!("{} {options:?}", xxh3_128(spirv)).as_bytes());
        let source = Source::text("shader.spv", &spirv[..]);
        let interface =
            shader::interface(&source, &options).map_err(|it| device.shared.fail(vk::Result::ERROR_UNKNOWN, it))?;
        let name = Mutex::new(entry.into_owned());
        let recipe = Recipe { source, hash, options, cache: cache.get_any().map(|_| cache.share()), name };
        Ok(Pipeline { recipe: Arc::new(recipe), interface, variants: Mutex::default() })
    }

    fn variant(&self, compilers: Option<&Pool>, late: Late) -> Arc<Variant> {
        let mut variants = lock(&self.variants);
        variants.iter().find(|it| it.late == late).cloned().unwrap_or_else(|| {
            let variant = Arc::new(Variant::new(self.recipe.clone(), late));
            let wanted = Arc::downgrade(&variant);
            compilers.inspect(|pool| pool.spawn(move || _ = wanted.upgrade().map(|variant| variant.code().is_ok())));
            variants.push(variant.clone());
            variant
        })
    }
}

unsafe fn constants(info: &vk::SpecializationInfo) -> BTreeMap<String, String> {
    let data = array(info.p_data.cast::<u8>(), info.data_size as u32);
    let constant = |entry: &vk::SpecializationMapEntry| {
        let bits =
            data[entry.offset as usize..][..entry.size].iter().rfold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        (entry.constant_id.to_string(), format!("bits:{bits:x}"))
    };
    array(info.p_map_entries, info.map_entry_count).iter().map(constant).collect()
}

pub unsafe fn create_module(
    _: vk::Device,
    info: &vk::ShaderModuleCreateInfo,
    _: Allocator,
    out: Out<vk::ShaderModule>,
) -> Result {
    created(out, Module(array(info.p_code.cast::<u8>(), info.code_size as u32).into()))
}

pub unsafe fn create_layout(
    _: vk::Device,
    info: &vk::PipelineLayoutCreateInfo,
    _: Allocator,
    out: Out<vk::PipelineLayout>,
) -> Result {
    created(
        out,
        Layout(
            array(info.p_set_layouts, info.set_layout_count)
                .iter()
                .map(|it| it.get_any().map(|_| it.share()))
                .collect(),
        ),
    )
}

pub unsafe fn create(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    first: *const vk::ComputePipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    out.write_bytes(0, count as usize);
    let mut status = Ok(());
    for (at, info) in array(first, count).iter().enumerate() {
        match Pipeline::new(device.get(), cache, info) {
            Ok(pipeline) => out.add(at).write(Handle::new(pipeline)),
            Err(code) if info.flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) => return Err(code),
            Err(code) => status = Err(code),
        }
    }
    status
}

/// Only the names of pipelines are kept, for messages and for the profile.
pub unsafe fn set_name(_: vk::Device, info: &vk::DebugUtilsObjectNameInfoEXT) -> Result {
    if let (vk::ObjectType::PIPELINE, Some(name)) = (info.object_type, info.object_name_as_c_str()) {
        let pipeline: vk::Pipeline = vk::Handle::from_raw(info.object_handle);
        *lock(&pipeline.get().recipe.name) = name.to_string_lossy().into();
    }
    Ok(())
}
