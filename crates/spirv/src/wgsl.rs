//! WGSL to SPIR-V, through naga.

use std::error::Error;

use abreast_base::{Diagnostic, FileId, SourceFile, SourceMap, Span};
use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{EntryPoint, Module, ShaderStage};

use crate::{Settings, Spirv};

/// Compiles the entry point that `settings` name, with their constants as its overrides.
pub fn compile(file: FileId, settings: &Settings, sources: &SourceMap) -> Result<Spirv, Diagnostic> {
    let source = sources.file(file);
    let module = naga::front::wgsl::parse_str(&source.text).map_err(|error| {
        let place = error.labels().next().map_or(Span::NONE, |(span, _)| span_in(source, span));
        error.notes().fold(Diagnostic::error(place, error.message()), Diagnostic::with_help)
    })?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map_err(|error| {
        let place = error.spans().last().map_or(Span::NONE, |&(span, _)| span_in(source, span));
        Diagnostic::error(place, with_causes(error.as_inner()))
    })?;

    let nowhere = |message| Diagnostic::error(Span::NONE, message);
    let entry = entry_point(&module, settings.entry.as_deref()).map_err(nowhere)?;
    let overrides = overrides(&module, settings).map_err(nowhere)?;
    let specialised =
        pipeline_constants::process_overrides(&module, &info, Some((entry.stage, &entry.name)), &overrides);
    let (module, info) = specialised.map_err(|error| nowhere(with_causes(&error)))?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        force_loop_bounding: false,
        debug_info: Some(spv::DebugInfo {
            source_code: &source.text,
            file_name: &source.name,
            language: spirv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    let pipeline = spv::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };
    let words =
        spv::write_vec(&module, &info, &options, Some(&pipeline)).map_err(|error| nowhere(with_causes(&error)))?;
    Ok(Spirv { words, files: vec![(source.name.clone(), file)], is_from_wgsl: true })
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

fn overrides(module: &Module, settings: &Settings) -> Result<PipelineConstants, String> {
    let parse = |(key, text): (&String, &String)| {
        let value = text.parse::<bool>().map(f64::from).or_else(|_| text.parse());
        // naga knows an override that has an id by that alone.
        let id = module.overrides.iter().find(|(_, it)| it.name.as_ref() == Some(key)).and_then(|(_, it)| it.id);
        let value = value.map_err(|_| format!("the override `{key}` cannot be `{text}`"))?;
        Ok((id.map_or(key.clone(), |id| id.to_string()), value))
    };
    settings.constants.iter().map(parse).collect()
}

fn span_in(file: &SourceFile, span: naga::Span) -> Span {
    span.to_range()
        .map_or(Span::NONE, |range| Span { start: file.start + range.start as u32, end: file.start + range.end as u32 })
}

fn with_causes(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
