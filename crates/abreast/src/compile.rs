//! Compiling ahead of time.

use std::path::{Path, PathBuf};

use abreast_base::Span;
use abreast_interface::Interface;
use abreast_ir::Module;
use rustc_hash::FxHashSet;

use crate::pipeline::{Job, for_each_target, llvm_output, on_large_stack};
use crate::{Emit, Error, Options, Report, Source, Target};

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
        #[cfg(feature = "shaders")]
        return crate::shader::compile(source, options);
        #[cfg(not(feature = "shaders"))]
        return Err(Error::new("this build of abreast does not compile shaders", options.colour));
    }
    if options.emit.only_preprocesses() { preprocess(source, options) } else { compile_ispc(source, options) }
}

fn preprocess(source: &Source, options: &Options) -> Result<Compilation, Error> {
    let finished = for_each_target(source, options, |job| {
        let output = job.preprocess()?;
        let text = match options.emit {
            Emit::Macros => output.definitions(),
            emit => output.text(&job.sources, emit == Emit::PreprocessedWithMacros),
        };
        Some(Variant { target: job.target, code: text.into(), header: String::new() })
    })?;
    let (jobs, variants): (Vec<_>, _) = finished.into_iter().unzip();
    Compilation::gather(&jobs, variants, Vec::new(), String::new())
}

fn compile_ispc(source: &Source, options: &Options) -> Result<Compilation, Error> {
    let finished = for_each_target(source, options, |job| {
        let mut compiled = job.front_end()?;
        let code = job.lower_and_emit(&mut compiled.module)?;
        let name = match options.targets.len() {
            ..=1 => options.header_name.clone(),
            _ => variant_path(&options.header_name, &job.target),
        };
        let header = header(&[&compiled.interface], &name, options);
        Some((compiled, Variant { target: job.target, code, header }))
    })?;
    let (mut jobs, (compiled, variants)): (Vec<_>, (Vec<_>, Vec<_>)) = finished.into_iter().unzip();
    on_large_stack(options, move || {
        let interfaces: Vec<&Interface> = compiled.iter().map(|it| &it.interface).collect();
        let code = match abreast_interface::check_dispatch(&interfaces) {
            Ok(()) => dispatcher(&mut jobs, compiled.iter().map(|it| &it.module)),
            Err(problem) => {
                jobs[0].diagnostics.error(Span::NONE, problem);
                Vec::new()
            }
        };
        let compilation =
            Compilation::gather(&jobs, variants, code, header(&interfaces, &options.header_name, options))?;
        Ok(Compilation { rust_bindings: abreast_interface::rust::bindings(&interfaces), ..compilation })
    })?
}

fn header(interfaces: &[&Interface], name: &Path, options: &Options) -> String {
    abreast_interface::c::header(interfaces, &name.to_string_lossy(), !options.no_pragma_once)
}

impl Job<'_> {
    /// The code of this job's own target; empty if there is to be none, or if the dispatcher is to hold it.
    pub(crate) fn lower_and_emit(&mut self, module: &mut Module) -> Option<Vec<u8>> {
        self.emit_after(module, Job::lower)
    }

    /// The same, with a way of its own to legal gang form.
    pub(crate) fn emit_after(
        &mut self,
        module: &mut Module,
        lower: impl FnOnce(&mut Self, &mut Module) -> Option<()>,
    ) -> Option<Vec<u8>> {
        let Options { emit, single_object, ref targets, .. } = *self.options;
        if emit == Emit::Header {
            return Some(Vec::new());
        }
        lower(self, module)?;
        let is_variant = targets.len() > 1;
        if is_variant && single_object && emit != Emit::Ir { Some(Vec::new()) } else { self.emit(module, is_variant) }
    }
}

/// The code that chooses among the modules of several jobs; empty for one. An error is left with the first job.
pub(crate) fn dispatcher<'m>(jobs: &mut [Job], modules: impl Iterator<Item = &'m Module>) -> Vec<u8> {
    let options = jobs[0].options;
    let Some(output) = llvm_output(options.emit).filter(|_| jobs.len() > 1) else { return Vec::new() };
    let units: Vec<_> = jobs.iter().zip(modules).map(|(job, module)| job.unit(module)).collect();
    let compile = if options.single_object { abreast_llvm::compile_together } else { abreast_llvm::compile_dispatcher };
    let code = compile(&units, &jobs[0].code_options(), output);
    jobs[0].end_llvm(code).unwrap_or_default()
}

impl Compilation {
    /// With one job, its variant is the whole result; with several, `code` and `header` are the dispatcher's.
    pub(crate) fn gather(
        jobs: &[Job],
        mut variants: Vec<Variant>,
        code: Vec<u8>,
        header: String,
    ) -> Result<Self, Error> {
        let report = Report::of(jobs)?;
        let mut seen = FxHashSet::default();
        let included = jobs.iter().flat_map(|job| &job.included).filter(|&path| seen.insert(path)).cloned().collect();
        let (code, header) =
            variants.pop_if(|_| jobs.len() == 1).map_or((code, header), |only| (only.code, only.header));
        Ok(Compilation { code, header, rust_bindings: String::new(), variants, included, report })
    }
}
