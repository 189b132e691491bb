//! The steps of a job whose source is ISPC.

use abreast_base::{Diagnostics, Span};
use abreast_ispc::Compiled;
use abreast_preprocess::Preprocessed;

use crate::FastMath;
use crate::pipeline::Job;

impl Job<'_> {
    fn ispc_options(&self) -> abreast_ispc::Options {
        let options = self.options;
        abreast_ispc::Options {
            target: self.target,
            debug_info: options.code.debug_info.is_some(),
            addressing_64: options.addressing_64,
            wrap_signed_int: options.wrap_signed_int,
            fast_math: options.code.fast_math != FastMath::Off,
            disable_fma: !options.code.contract,
            disable_assertions: options.disable_assertions,
            math_lib: options.math_lib,
            no_stdlib: options.no_stdlib,
            llvm_intrinsics: options.llvm_intrinsics.then_some(abreast_llvm::resolve_intrinsic),
            vectorcall: options.vectorcall,
            internal_exports: !options.no_internal_exports,
            force_alignment: options.force_alignment,
        }
    }

    pub fn preprocess(&mut self) -> Option<Preprocessed> {
        let file = self.source.add_to(&mut self.sources).map_err(|error| {
            self.diagnostics.error(Span::NONE, format!("cannot read `{}`: {error}", self.source.path.display()));
        });
        let mut defines = abreast_ispc::predefined_macros(&self.ispc_options());
        defines.extend_from_slice(&self.options.defines);
        let options = abreast_preprocess::Options {
            defines,
            include_dirs: self.options.include_dirs.clone(),
            builtin_headers: abreast_ispc::BUILTIN_HEADERS,
        };
        let mut diagnostics = Diagnostics::default();
        let mut output = abreast_preprocess::preprocess(&[file.ok()?], &options, &mut self.sources, &mut diagnostics);
        self.included = std::mem::take(&mut output.included);
        if !self.options.ignore_preprocessor_errors || output.is_cut_short {
            self.preprocessor_diagnostics = diagnostics;
        }
        self.end_step("preprocess");
        (!self.preprocessor_diagnostics.has_errors()).then_some(output)
    }

    /// The module in lane form, and what the header says of it.
    pub fn compile_ispc(&mut self) -> Option<Compiled> {
        let tokens = self.preprocess()?.tokens;
        let compiled = abreast_ispc::compile(&tokens, &self.ispc_options(), &mut self.sources, &mut self.diagnostics)?;
        self.end_pass(Job::FRONT_END, &compiled.module);
        (!self.diagnostics.has_errors()).then_some(compiled)
    }
}
