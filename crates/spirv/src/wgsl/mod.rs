//! WGSL to SPIR-V, through naga. What naga refuses or gets wrong is mended in the text or in naga's IR.

mod pointers;
mod statements;
mod text;
mod walk;

use std::error::Error;

use abreast_base::{Diagnostic, FileId, SourceFile, SourceMap, Span};
use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{EntryPoint, ImageClass, Module, ScalarKind, ShaderStage, StorageFormat, Type, TypeInner};

use crate::{Format, Slot, Specialisation, Spirv};

/// Compiles the entry point that is named, with the constants as its overrides.
pub fn compile(file: FileId, specialisation: Specialisation, sources: &SourceMap) -> Result<Spirv, Diagnostic> {
    let source = sources.file(file);
    let (text, nowhere) = (text::for_naga(&source.text), |message| Diagnostic::error(Span::NONE, message));
    let mut module = naga::front::wgsl::parse_str(&text).map_err(|error| {
        let place = error.labels().next().map_or(Span::NONE, |(span, _)| span_in(source, span));
        let notes = error.notes().chain(way_around(error.message(), &text));
        notes.fold(Diagnostic::error(place, error.message()), Diagnostic::with_help)
    })?;
    module.functions.iter_mut().for_each(|(_, function)| statements::mend(function));
    module.entry_points.iter_mut().for_each(|entry| statements::mend(&mut entry.function));
    pointers::specialise(&mut module).map_err(nowhere)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map_err(|error| {
        let place = error.spans().last().map_or(Span::NONE, |&(span, _)| span_in(source, span));
        Diagnostic::error(place, with_causes(error.as_inner()))
    })?;

    let entry = entry_point(&module, specialisation.entry).map_err(nowhere)?;
    let overrides = overrides(&module, specialisation).map_err(nowhere)?;
    let specialised =
        pipeline_constants::process_overrides(&module, &info, Some((entry.stage, &entry.name)), &overrides);
    let (module, info) = specialised.map_err(|error| nowhere(with_causes(&error)))?;
    let module = without_external_textures(module.into_owned());
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        force_loop_bounding: false,
        use_storage_input_output_16: false,
        debug_info: Some(spv::DebugInfo {
            source_code: &text,
            file_name: &source.name,
            language: spirv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    let pipeline = spv::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };
    let words =
        spv::write_vec(&module, &info, &options, Some(&pipeline)).map_err(|error| nowhere(with_causes(&error)))?;
    Ok(Spirv { words, files: vec![(source.name.clone(), file)], is_from_wgsl: true, formats: bgra_images(&module) })
}

/// For valid WGSL that naga refuses.
fn way_around(message: &str, text: &str) -> Option<&'static str> {
    if message.starts_with("Not implemented as constant expression") {
        Some("this function is not supported in a constant; call it in a `let`, with arguments such as `2.0f`")
    } else if message.contains("i16") && text.contains("frexp") {
        Some("the `exp` that `frexp` gives for an `f16` is not yet an `i32`; convert it with `i32(…)`")
    } else {
        None
    }
}

/// A `texture_external` is a 2D image like any other. Its uses are valid only before this.
fn without_external_textures(mut module: Module) -> Module {
    let types: Vec<_> = module.types.iter().map(|(handle, ty)| (handle, ty.inner.clone())).collect();
    for (handle, ty) in types {
        if let TypeInner::Image { dim, arrayed, class: ImageClass::External } = ty {
            let class = ImageClass::Sampled { kind: ScalarKind::Float, multi: false };
            // No two types may be equal.
            let name = Some(format!("external {}", handle.index()));
            module.types.replace(handle, Type { name, inner: TypeInner::Image { dim, arrayed, class } });
        }
    }
    module
}

fn bgra_images(module: &Module) -> Vec<(Slot, Format)> {
    let image = |(_, variable): (_, &naga::GlobalVariable)| {
        let ty = match module.types[variable.ty].inner {
            TypeInner::BindingArray { base, .. } => base,
            _ => variable.ty,
        };
        let (
            TypeInner::Image { class: ImageClass::Storage { format: StorageFormat::Bgra8Unorm, .. }, .. },
            Some(place),
        ) = (&module.types[ty].inner, &variable.binding)
        else {
            return None;
        };
        Some((Slot::Binding { set: place.group, binding: place.binding }, "bgra8".parse().ok()?))
    };
    module.global_variables.iter().filter_map(image).collect()
}

fn entry_point<'a>(module: &'a Module, name: Option<&str>) -> Result<&'a EntryPoint, String> {
    let can_run = |entry: &&EntryPoint| matches!(entry.stage, ShaderStage::Compute | ShaderStage::Fragment);
    let entries: Vec<&EntryPoint> = module.entry_points.iter().filter(can_run).collect();
    let listed = || entries.iter().map(|entry| format!("`{}`", entry.name)).collect::<Vec<_>>().join(", ");
    match (&entries[..], name) {
        ([], _) => Err("the shader has no compute or fragment entry point".into()),
        ([only], None) => Ok(only),
        _ => (entries.iter().copied().find(|entry| entry.name == name.unwrap_or("main")))
            .ok_or_else(|| format!("choose an entry point with `--entry-point`: {}", listed())),
    }
}

fn overrides(module: &Module, specialisation: Specialisation) -> Result<PipelineConstants, String> {
    let parse = |(key, text): (&String, &String)| {
        let value = text.parse::<bool>().map(f64::from).or_else(|_| text.parse());
        // naga knows an override that has an id by that alone.
        let id = module.overrides.iter().find(|(_, it)| it.name.as_ref() == Some(key)).and_then(|(_, it)| it.id);
        let value = value.map_err(|_| format!("the override `{key}` cannot be `{text}`"))?;
        Ok((id.map_or(key.clone(), |id| id.to_string()), value))
    };
    specialisation.constants.iter().map(parse).collect()
}

fn span_in(file: &SourceFile, span: naga::Span) -> Span {
    span.to_range()
        .filter(|range| range.end <= file.text.len())
        .map_or(Span::NONE, |range| Span { start: file.start + range.start as u32, end: file.start + range.end as u32 })
}

fn with_causes(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
