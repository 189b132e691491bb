//! The way from lane form to code, which every language shares, and the record kept along it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use abreast_base::{Diagnostics, SourceMap, limits};
use abreast_ir::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{CodeOptions, Diagnostic, Emit, Error, Options, Severity, Source, Target, Warnings};

/// What a compilation has to say besides its outputs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The warnings, each once however many targets gave it.
    pub warnings: Vec<Diagnostic>,
    /// The IR after each pass of [`Options::dump_after`].
    pub dumps: String,
    /// The time of each step, summed over its runs and over targets.
    pub times: Vec<(&'static str, Duration)>,
}

impl Report {
    fn add_time(&mut self, step: &'static str, time: Duration) {
        match self.times.iter_mut().find(|(name, _)| *name == step) {
            Some((_, total)) => *total += time,
            None => self.times.push((step, time)),
        }
    }

    /// Joins the reports of jobs, and fails if any had an error.
    pub(crate) fn of<'a>(jobs: impl IntoIterator<Item = &'a Job<'a>>) -> Result<Report, Error> {
        let (mut report, mut seen) = (Report::default(), FxHashSet::default());
        for job in jobs {
            report.warnings.extend(job.resolved_diagnostics().filter(|it| seen.insert(it.rendered.clone())));
            report.dumps += &job.report.dumps;
            job.report.times.iter().for_each(|&(step, time)| report.add_time(step, time));
        }
        let has_errors = report.warnings.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        if has_errors { Err(Error { diagnostics: report.warnings }) } else { Ok(report) }
    }
}

/// The compilation of one source for one target. A step that fails reports why, and returns `None`.
pub(crate) struct Job<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    pub target: Target,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    /// Kept apart, because as in ispc its warnings never fail a build.
    pub preprocessor_diagnostics: Diagnostics,
    pub included: Vec<PathBuf>,
    /// The position in `sources` after all that the preprocessor of ISPC read.
    pub preprocessed_end: u32,
    pub report: Report,
    /// The passes after which the module is wanted, each with the module once it has run.
    pub kept: FxHashMap<String, Option<Module>>,
    step_start: Instant,
}

impl<'a> Job<'a> {
    pub fn new(source: &'a Source, options: &'a Options, target: Target) -> Job<'a> {
        Job {
            source,
            options,
            target,
            sources: SourceMap::default(),
            diagnostics: Diagnostics::default(),
            preprocessor_diagnostics: Diagnostics::default(),
            included: Vec::new(),
            preprocessed_end: 0,
            report: Report::default(),
            kept: FxHashMap::default(),
            step_start: Instant::now(),
        }
    }

    /// Ends a step, and starts the clock of the next.
    pub fn end_step(&mut self, step: &'static str) {
        self.report.add_time(step, self.step_start.elapsed());
        self.step_start = Instant::now();
    }

    pub fn restart_clock(&mut self) {
        self.step_start = Instant::now();
    }

    pub fn unit<'m>(&'m self, module: &'m Module) -> abreast_llvm::Unit<'m> {
        abreast_llvm::Unit { module, target: self.target, sources: &self.sources }
    }

    pub fn code_options(&self) -> CodeOptions {
        CodeOptions { source_name: self.source.path.to_string_lossy().into_owned(), ..self.options.code.clone() }
    }

    /// Ends the step of LLVM with its result.
    pub fn end_llvm<T>(&mut self, result: Result<T, abreast_base::Diagnostic>) -> Option<T> {
        self.end_step("llvm");
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    /// The code that [`Options::emit`] asks for. As one of several targets, its symbols get the target's suffix.
    pub fn emit(&mut self, module: &Module, is_variant: bool) -> Option<Vec<u8>> {
        let Some(output) = llvm_output(self.options.emit) else { return Some(module.to_string().into()) };
        let compile = if is_variant { abreast_llvm::compile_variant } else { abreast_llvm::compile };
        let code = compile(self.unit(module), &self.code_options(), output);
        self.end_llvm(code)
    }

    fn resolved_diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let options = self.options;
        let is_wanted = move |(diagnostic, _): &(&abreast_base::Diagnostic, bool)| match diagnostic.severity {
            Severity::Error => true,
            Severity::Warning => options.warnings != Warnings::None,
            Severity::Performance => options.warnings == Warnings::All,
        };
        let of_preprocessor = self.preprocessor_diagnostics.iter().map(|diagnostic| (diagnostic, false));
        let of_the_rest = self.diagnostics.iter().map(move |diagnostic| (diagnostic, options.warnings_are_errors));
        of_preprocessor.chain(of_the_rest).filter(is_wanted).map(move |(diagnostic, is_error)| {
            let mut diagnostic = diagnostic.clone();
            if is_error && diagnostic.severity != Severity::Error {
                diagnostic.severity = Severity::Error;
                diagnostic = diagnostic.with_help("this warning is an error because of `--werror`");
            }
            Diagnostic::resolve(&diagnostic, &self.sources, options.colour)
        })
    }
}

/// None for the forms that LLVM has no part in.
pub(crate) fn llvm_output(emit: Emit) -> Option<abreast_llvm::Output> {
    match emit {
        Emit::Object => Some(abreast_llvm::Output::Object),
        Emit::Assembly => Some(abreast_llvm::Output::Assembly),
        Emit::LlvmText => Some(abreast_llvm::Output::LlvmText),
        Emit::Bitcode => Some(abreast_llvm::Output::Bitcode),
        _ => None,
    }
}

/// Runs a job for each target, all at once, each on a thread with a stack for the deepest programs.
/// Returns every job with its result, or the errors of all.
pub(crate) fn for_each_target<'a, T: Send>(
    source: &'a Source,
    options: &'a Options,
    work: impl Fn(&mut Job<'a>) -> Option<T> + Sync,
) -> Result<Vec<(Job<'a>, T)>, Error> {
    let targets = checked_targets(options).map_err(|message| Error::new(message, options.colour))?;
    let run = |target| {
        let mut job = Job::new(source, options, target);
        let result = work(&mut job);
        (job, result)
    };
    let finished = with_threads(|scope| {
        let spawn = |&target| large_stack().spawn_scoped(scope, move || run(target));
        let threads = targets.iter().map(spawn).collect::<Result<Vec<_>, _>>()?;
        Ok(threads.into_iter().map(join).collect::<Vec<_>>())
    });
    let finished = finished.map_err(|error| no_thread(&error, options))?;
    if finished.iter().any(|(_, result)| result.is_none()) {
        Report::of(finished.iter().map(|(job, _)| job))?;
    }
    Ok(finished.into_iter().map(|(job, result)| (job, result.expect("a step that fails reports an error"))).collect())
}

pub(crate) fn on_large_stack<T: Send>(options: &Options, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    with_threads(|scope| large_stack().spawn_scoped(scope, work).map(join)).map_err(|it| no_thread(&it, options))
}

fn with_threads<'env, T>(work: impl for<'scope> FnOnce(&'scope std::thread::Scope<'scope, 'env>) -> T) -> T {
    abreast_jit::delay_forks(|| std::thread::scope(work))
}

fn large_stack() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(limits::STACK_BYTES)
}

fn join<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn no_thread(error: &std::io::Error, options: &Options) -> Error {
    let mebibytes = limits::STACK_BYTES >> 20;
    Error::new(format!("cannot start a thread with {mebibytes} MiB of address space: {error}"), options.colour)
}

/// The targets to compile for, if the options make sense.
fn checked_targets(options: &Options) -> Result<Vec<Target>, String> {
    crate::passes::check_names(options)?;
    let prefix = &options.symbol_prefix;
    if prefix.starts_with(|it: char| it.is_ascii_digit())
        || prefix.contains(|it: char| !it.is_ascii_alphanumeric() && it != '_')
    {
        return Err(format!("`{prefix}` cannot start a symbol: it is no identifier"));
    }
    for (index, second) in options.targets.iter().enumerate() {
        for first in &options.targets[..index] {
            if first.suffix() == second.suffix() {
                return Err(format!(
                    "`{first}` and `{second}` would both have the suffix `_{}`; keep one",
                    first.suffix()
                ));
            }
            if (first.arch, first.os) != (second.arch, second.os) {
                return Err(format!("`{first}` and `{second}` are for different machines; compile them apart"));
            }
        }
    }
    Ok(if options.targets.is_empty() { vec![Target::host()] } else { options.targets.clone() })
}
