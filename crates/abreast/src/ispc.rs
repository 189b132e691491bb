//! The first steps of a job whose source is ISPC, or the text of the IR.

use abreast_base::{Diagnostics, FileId, Span};
use abreast_interface::Interface;
use abreast_ir::Module;
use abreast_ir::pass::Watcher;
use abreast_ispc::Compiled;
use abreast_preprocess::Preprocessed;

use crate::job::Job;
use crate::passes::FRONT_END;

fn read_source(job: &mut Job) -> Option<FileId> {
    let path = &job.source.path;
    let file = job.sources.read(path.to_string_lossy(), &job.source.bytes[..]);
    file.map_err(|error| job.diagnostics.error(Span::NONE, format!("cannot read `{}`: {error}", path.display()))).ok()
}

pub fn preprocess(job: &mut Job) -> Option<Preprocessed> {
    preprocess_leniently(job).filter(|_| !job.preprocessor_diagnostics.has_errors())
}

/// Gives the tokens even after errors.
pub fn preprocess_leniently(job: &mut Job) -> Option<Preprocessed> {
    let file = read_source(job)?;
    let mut defines = abreast_ispc::predefined_macros(&job.ispc_options());
    defines.extend_from_slice(&job.options.defines);
    let options = abreast_preprocess::Options {
        defines,
        include_dirs: job.options.include_dirs.clone(),
        builtin_headers: abreast_ispc::BUILTIN_HEADERS,
    };
    let mut diagnostics = Diagnostics::default();
    let mut output = abreast_preprocess::preprocess(&[file], &options, &mut job.sources, &mut diagnostics);
    job.own_text_end = job.sources.end();
    job.included = std::mem::take(&mut output.included);
    if !job.options.ignore_preprocessor_errors || output.is_cut_short {
        job.preprocessor_diagnostics = diagnostics;
    }
    job.end_step("preprocess");
    Some(output)
}

/// The module at the width of the job's target, and what a host sees of it.
pub fn front_end(job: &mut Job) -> Option<Compiled> {
    let compiled = if job.source.path.extension().is_some_and(|extension| extension == "ir") {
        Compiled { module: parse_ir(job)?, interface: Interface::default(), counters: Vec::new() }
    } else {
        let tokens = preprocess(job)?.tokens;
        abreast_ispc::compile(&tokens, &job.ispc_options(), &mut job.sources, &mut job.diagnostics)?
    };
    job.end_stage(&FRONT_END, &compiled.module);
    (!job.diagnostics.has_errors()).then_some(compiled)
}

fn parse_ir(job: &mut Job) -> Option<Module> {
    let file = read_source(job)?;
    let file = job.sources.file(file);
    let module = abreast_ir::parse(&file.text)
        .map_err(|error| (file.line_span(error.line), error.cause))
        .and_then(|module| fit_to_target(job, module).map_err(|problem| (Span::NONE, problem)));
    module.map_err(|(span, problem)| job.diagnostics.error(span, problem)).ok()
}

fn fit_to_target(job: &Job, mut module: Module) -> Result<Module, String> {
    let (width, target) = (*module.width.get_or_insert(job.target.width), job.target);
    if (width, module.pointer_bytes) != (target.width, target.pointer_bytes()) {
        let bytes = module.pointer_bytes;
        return Err(format!(
            "the IR is for {width} lanes and pointers of {bytes} bytes, which `{target}` does not have"
        ));
    }
    abreast_ir::verify(&module).map(|()| module)
}
