//! The state of one compilation for one target: its options as each crate takes them, and the record kept along it.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Instant;

use abreast_base::{Diagnostics, SourceMap, Span};
use abreast_ir::Module;
use abreast_ir::pass::{Pass, Role, Watcher};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{CodeOptions, Diagnostic, Error, FastMath, OptLevel, Options, Report, Severity, Source, Target, Warnings};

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
    /// The position in `sources` after all the user's files.
    pub own_text_end: u32,
    pub report: Report,
    /// The passes after which the module is wanted, each with the module once it has run.
    pub kept: FxHashMap<String, Option<Module>>,
    /// For a module that has entries.
    pub exits: Option<abreast_guard::Exits>,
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
            own_text_end: 0,
            report: Report::default(),
            kept: FxHashMap::default(),
            exits: None,
            step_start: Instant::now(),
        }
    }

    /// Ends a step, and starts the clock of the next.
    pub fn end_step(&mut self, step: &'static str) {
        self.report.add_time(step, self.step_start.elapsed());
        self.step_start = Instant::now();
    }

    fn restart_clock(&mut self) {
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

    pub fn ispc_options(&self) -> abreast_ispc::Options {
        let options = self.options;
        abreast_ispc::Options {
            target: self.target,
            debug_info: options.code.debug_info.is_some(),
            addressing_64: options.addressing_64,
            no_overlap: options.no_overlap,
            wrap_signed_int: options.wrap_signed_int,
            fast_math: options.code.fast_math != FastMath::Off,
            disable_fma: !options.code.contract,
            disable_assertions: options.disable_assertions,
            math_lib: options.math_lib,
            no_stdlib: options.no_stdlib,
            llvm_intrinsics: options.llvm_intrinsics,
            resolve_intrinsic: abreast_llvm::resolve_intrinsic,
            vectorcall: options.vectorcall,
            internal_exports: !options.no_internal_exports,
            symbol_prefix: options.symbol_prefix.clone(),
            force_alignment: options.force_alignment,
        }
    }

    pub fn pass_options(&self) -> abreast_passes::Options {
        let code = &self.options.code;
        abreast_passes::Options {
            target: self.target,
            optimise: code.opt_level != OptLevel::None,
            small: code.opt_level == OptLevel::Size,
            unroll: code.unroll_loops,
            short_arrays: self.source.is_shader(),
        }
    }

    pub fn legalise_options(&self) -> abreast_legalise::Options {
        abreast_legalise::Options {
            optimise: self.options.code.opt_level != OptLevel::None,
            disable_gathers: self.options.disable_gathers,
            disable_scatters: self.options.disable_scatters,
            exact_accesses: self.options.code.sanitize_address,
        }
    }

    /// Whether a span is in the user's files, and so not in the standard library.
    pub fn is_users(&self, span: Span) -> bool {
        span != Span::NONE && span.start < self.own_text_end
    }

    fn dumps(&self, pass: &Pass) -> bool {
        self.options.dump_after.iter().any(|name| name == pass.name || name == "all" && pass.role == Role::Stage)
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

impl Watcher for Job<'_> {
    fn skips(&self, pass: &Pass) -> bool {
        self.options.skip_passes.iter().any(|name| name == pass.name)
    }

    fn watches(&self, pass: &Pass) -> bool {
        self.dumps(pass) || self.kept.contains_key(pass.name)
    }

    fn end_pass<'m>(&mut self, pass: &Pass, changed: bool, module: &dyn Fn() -> Cow<'m, Module>) {
        self.end_step(pass.name);
        let verifies = cfg!(debug_assertions) && (pass.role == Role::Stage || !self.options.only_passes.is_empty());
        let keeps = self.kept.contains_key(pass.name);
        if !(verifies || keeps || changed && self.dumps(pass)) {
            return;
        }
        let module = module();
        if changed && self.dumps(pass) {
            self.report.dumps += &format!("// after {}, for {}\n{module}\n", pass.name, self.target);
        }
        if verifies && let Err(problem) = abreast_ir::verify(&module) {
            panic!("the IR is wrong after `{}`: {problem}", pass.name);
        }
        if keeps {
            self.kept.insert(pass.name.into(), Some(module.into_owned()));
        }
        self.restart_clock();
    }
}

/// Joins the reports of jobs, and fails if any had an error.
pub(crate) fn report<'a>(jobs: impl IntoIterator<Item = &'a Job<'a>>) -> Result<Report, Error> {
    let (mut report, mut seen) = (Report::default(), FxHashSet::default());
    for job in jobs {
        report.warnings.extend(job.resolved_diagnostics().filter(|it| seen.insert(it.rendered.clone())));
        report.dumps += &job.report.dumps;
        job.report.times.iter().for_each(|&(step, time)| report.add_time(step, time));
    }
    let has_errors = report.warnings.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    if has_errors { Err(Error { diagnostics: report.warnings }) } else { Ok(report) }
}
