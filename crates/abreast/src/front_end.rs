//! The first steps of a job whose source is ISPC, or the text of the IR.

use abreast_base::{Diagnostics, FileId, Span};
use abreast_interface::Interface;
use abreast_ir::Module;
use abreast_ir::pass::Watcher;
use abreast_ispc::Compiled;
use abreast_preprocess::Preprocessed;

use crate::FastMath;
use crate::passes::FRONT_END;
use crate::pipeline::Job;

impl Job<'_> {
    pub(crate) fn ispc_options(&self) -> abreast_ispc::Options {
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

    pub fn read_source(&mut self) -> Option<FileId> {
        let path = &self.source.path;
        let file = self.sources.read(path.to_string_lossy(), &self.source.bytes[..]);
        file.map_err(|error| self.diagnostics.error(Span::NONE, format!("cannot read `{}`: {error}", path.display())))
            .ok()
    }

    pub fn preprocess(&mut self) -> Option<Preprocessed> {
        let file = self.read_source()?;
        let mut defines = abreast_ispc::predefined_macros(&self.ispc_options());
        defines.extend_from_slice(&self.options.defines);
        let options = abreast_preprocess::Options {
            defines,
            include_dirs: self.options.include_dirs.clone(),
            builtin_headers: abreast_ispc::BUILTIN_HEADERS,
        };
        let mut diagnostics = Diagnostics::default();
        let mut output = abreast_preprocess::preprocess(&[file], &options, &mut self.sources, &mut diagnostics);
        self.preprocessed_end = self.sources.end();
        self.included = std::mem::take(&mut output.included);
        if !self.options.ignore_preprocessor_errors || output.is_cut_short {
            self.preprocessor_diagnostics = diagnostics;
        }
        self.end_step("preprocess");
        (!self.preprocessor_diagnostics.has_errors()).then_some(output)
    }

    /// The module, and what the header says of it.
    pub fn front_end(&mut self) -> Option<Compiled> {
        if self.options.auto_width.contains(&self.target.isa) {
            self.choose_width()?;
        }
        self.front_end_at_own_width()
    }

    pub fn front_end_at_own_width(&mut self) -> Option<Compiled> {
        let compiled = if self.source.path.extension().is_some_and(|extension| extension == "ir") {
            Compiled { module: self.parse_ir()?, interface: Interface::default() }
        } else {
            let tokens = self.preprocess()?.tokens;
            abreast_ispc::compile(&tokens, &self.ispc_options(), &mut self.sources, &mut self.diagnostics)?
        };
        self.end_stage(&FRONT_END, &compiled.module);
        (!self.diagnostics.has_errors()).then_some(compiled)
    }

    fn parse_ir(&mut self) -> Option<Module> {
        let file = self.read_source()?;
        let file = self.sources.file(file);
        let module = abreast_ir::parse(&file.text)
            .map_err(|error| (file.line_span(error.line), error.cause))
            .and_then(|module| self.fit_to_target(module).map_err(|problem| (Span::NONE, problem)));
        module.map_err(|(span, problem)| self.diagnostics.error(span, problem)).ok()
    }

    fn fit_to_target(&self, mut module: Module) -> Result<Module, String> {
        let (width, target) = (*module.width.get_or_insert(self.target.width), self.target);
        if (width, module.pointer_bytes) != (target.width, target.pointer_bytes()) {
            let bytes = module.pointer_bytes;
            return Err(format!(
                "the IR is for {width} lanes and pointers of {bytes} bytes, which `{target}` does not have"
            ));
        }
        abreast_ir::verify(&module).map(|()| module)
    }
}
