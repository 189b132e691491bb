//! Compiling ahead of time.

use std::path::{Path, PathBuf};
use std::slice;

use abreast_interface::{c, rust};
use rustc_hash::FxHashSet;

use crate::job::{Job, report};
use crate::pipeline::{self, Exports, Unit};
use crate::threads::{for_each_target, on_large_stack};
use crate::{Emit, Error, Options, Report, Source, Target, ispc};

/// The outputs of a compilation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compilation {
    /// The code, in the form of [`Options::emit`]. With several targets it is the dispatcher's, unless
    /// [`Options::single_object`] is set; it is empty for the forms that have no dispatcher.
    pub code: Vec<u8>,
    /// Declares the exported functions and their types for C and C++.
    pub header: String,
    /// Declares them for Rust. Those of a shader call the crate `abreast-runtime`.
    pub rust_bindings: String,
    /// With several targets, the outputs of each; otherwise none.
    pub variants: Vec<Variant>,
    /// The files that the source included.
    pub included: Vec<PathBuf>,
    /// The warnings, dumps and times.
    pub report: Report,
}

/// The outputs for one of several targets.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    /// The target.
    pub target: Target,
    /// To be linked with the dispatcher. Empty with [`Options::single_object`].
    pub code: Vec<u8>,
    /// The header, with the varying types at this target's width.
    pub header: String,
}

/// Where builds expect the output for one of several targets: `blur.o` gives `blur_avx2.o`.
pub fn variant_path(path: &Path, target: &Target) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{}", target.suffix()));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

/// Compiles a program for each of its targets, in parallel.
pub fn compile(source: &Source, options: &Options) -> Result<Compilation, Error> {
    if source.is_shader() {
        check_shader_options(options).map_err(|message| Error::new(message, options.colour))?;
    }
    if options.emit.only_preprocesses() {
        return preprocess(source, options);
    }
    let finished = for_each_target(source, options, |job| {
        let mut unit = pipeline::front_end(job)?;
        let code = pipeline::back_end(job, &mut unit)?;
        let name = match options.targets.len() {
            ..=1 => options.header_name.clone(),
            _ => variant_path(&options.header_name, &job.target),
        };
        let header = header(slice::from_ref(job), slice::from_ref(&unit), &name);
        Some((unit, Variant { target: job.target, code, header }))
    })?;
    let (mut jobs, (units, variants)): (Vec<_>, (Vec<_>, Vec<_>)) = finished.into_iter().unzip();
    on_large_stack(options, move || {
        let code = pipeline::dispatcher(&mut jobs, &units).unwrap_or_default();
        let compilation = gather(&jobs, variants, code, header(&jobs, &units, &options.header_name))?;
        Ok(Compilation { rust_bindings: rust_bindings(options, &units), ..compilation })
    })?
}

fn check_shader_options(options: &Options) -> Result<(), &'static str> {
    match options.emit.only_preprocesses() {
        _ if !cfg!(feature = "shaders") => Err("this build of abreast does not compile shaders"),
        true => Err("only an ISPC program can be preprocessed on its own"),
        false => Ok(()),
    }
}

fn preprocess(source: &Source, options: &Options) -> Result<Compilation, Error> {
    let finished = for_each_target(source, options, |job| {
        let output = ispc::preprocess(job)?;
        let text = match options.emit {
            Emit::Macros => output.definitions(),
            emit => output.text(&job.sources, emit == Emit::PreprocessedWithMacros),
        };
        Some(Variant { target: job.target, code: text.into(), header: String::new() })
    })?;
    let (jobs, variants): (Vec<_>, _) = finished.into_iter().unzip();
    gather(&jobs, variants, Vec::new(), String::new())
}

/// With the units of several jobs, it is the dispatcher's.
fn header(jobs: &[Job], units: &[Unit], file: &Path) -> String {
    let pragma_once = !jobs[0].options.no_pragma_once;
    match &units[0].exports {
        #[cfg(feature = "shaders")]
        Exports::Shader(interface, _) if is_dynamic(interface) => {
            "#error no header describes a dynamic resource\n".into()
        }
        Exports::Functions(_) => c::header(&pipeline::interfaces(units), &file.to_string_lossy(), pragma_once),
        #[cfg(feature = "shaders")]
        Exports::Shader(interface, name) => {
            let widths: Vec<_> = jobs.iter().map(|job| (job.target.suffix(), job.target.width)).collect();
            c::shader_header(interface, name, &widths, pragma_once)
        }
    }
}

#[cfg_attr(not(feature = "shaders"), allow(unused_variables))]
fn rust_bindings(options: &Options, units: &[Unit]) -> String {
    match &units[0].exports {
        Exports::Functions(_) => rust::bindings(&pipeline::interfaces(units), abreast_runtime::CHECKED_SOURCE),
        #[cfg(feature = "shaders")]
        Exports::Shader(interface, _) if is_dynamic(interface) => {
            "compile_error!(\"no bindings describe a dynamic resource\");\n".into()
        }
        #[cfg(feature = "shaders")]
        Exports::Shader(interface, name) => rust::shader_bindings(interface, name, &options.shader.settings),
    }
}

#[cfg(feature = "shaders")]
fn is_dynamic(interface: &crate::shader::Interface) -> bool {
    interface.resources.iter().any(|it| it.dynamic.is_some())
}

/// With one job, its variant is the whole result; with several, `code` and `header` are the dispatcher's.
fn gather(jobs: &[Job], mut variants: Vec<Variant>, code: Vec<u8>, header: String) -> Result<Compilation, Error> {
    let report = report(jobs)?;
    let mut seen = FxHashSet::default();
    let included = jobs.iter().flat_map(|job| &job.included).filter(|&path| seen.insert(path)).cloned().collect();
    let (code, header) = variants.pop_if(|_| jobs.len() == 1).map_or((code, header), |only| (only.code, only.header));
    Ok(Compilation { code, header, rust_bindings: String::new(), variants, included, report })
}
