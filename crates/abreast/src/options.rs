//! The choices of a compilation.

use std::path::PathBuf;

use crate::{CodeOptions, Isa, MathLib, Target};

/// How to compile. Start from [`Options::default`] and set the fields that you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// With none, the host's best. With several, each gets its own code, and a dispatcher chooses at run time.
    pub targets: Vec<Target>,
    /// The instruction sets among the targets for which the compiler chooses the gang's width.
    pub auto_width: Vec<Isa>,
    /// Puts the code of several targets and their dispatcher in one output.
    pub single_object: bool,
    /// What [`Compilation::code`](crate::Compilation::code) holds.
    pub emit: Emit,
    /// The optimisation level, debug information, and how the code is to be linked.
    pub code: CodeOptions,

    /// Macros, as name and body.
    pub defines: Vec<(String, String)>,
    /// The folders that `#include` searches.
    pub include_dirs: Vec<PathBuf>,
    /// Goes on after errors of the preprocessor, and does not report them.
    pub ignore_preprocessor_errors: bool,

    /// The file name that the header gives itself in comments and guards.
    pub header_name: PathBuf,
    /// Guards the header with `#ifndef`, not `#pragma once`.
    pub no_pragma_once: bool,

    /// Makes `size_t` as wide as a pointer, where it otherwise has 32 bits.
    pub addressing_64: bool,
    /// Promises that what is written through one pointer parameter or resource is reached through no other.
    pub no_overlap: bool,
    /// Makes signed overflow wrap, where it is otherwise undefined.
    pub wrap_signed_int: bool,
    /// Which functions `sin`, `exp` and their kin are.
    pub math_lib: MathLib,
    /// Drops `assert` statements.
    pub disable_assertions: bool,
    /// Never uses gather instructions.
    pub disable_gathers: bool,
    /// Never uses scatter instructions.
    pub disable_scatters: bool,
    /// Hides the standard library.
    pub no_stdlib: bool,
    /// Allows calls such as `@llvm.fma(a, b, c)`.
    pub llvm_intrinsics: bool,
    /// Omits the versions of `export` functions that other ISPC files call.
    pub no_internal_exports: bool,
    /// Starts the symbols of an ISPC program's functions, but for those that are `extern "C"`. The header and the Rust
    /// bindings still give each its plain name.
    pub symbol_prefix: String,
    /// How the host calls the exported functions of an ISPC program.
    pub entries: Entries,
    /// Keeps the code that is loaded into this process on disk, in the folder that `ABREAST_CACHE` names or the usual one.
    pub cache: bool,
    /// On 64-bit Windows, gives exported functions the convention `__vectorcall`.
    pub vectorcall: bool,
    /// The alignment of memory from `new`, in bytes.
    pub force_alignment: Option<u32>,

    /// Which warnings to report.
    pub warnings: Warnings,
    /// Fails if any warning is reported, those of the preprocessor aside.
    pub warnings_are_errors: bool,
    /// Puts terminal colours in [`Diagnostic::rendered`](crate::Diagnostic::rendered).
    pub colour: bool,
    /// The passes after which to keep the IR, in [`Report::dumps`](crate::Report::dumps).
    /// See [`pass_names`](crate::pass_names); `all` stands for every stage.
    pub dump_after: Vec<String>,
    /// The passes to leave out.
    pub skip_passes: Vec<String>,
    /// If any, these run in place of the usual passes, in this order. Code then needs `widen` and `lower` too, which follow.
    pub only_passes: Vec<String>,

    /// What only shaders have.
    #[cfg(feature = "shaders")]
    pub shader: crate::shader::Options,
}

/// The ways into an exported function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entries {
    /// As a function of C.
    #[default]
    C,
    /// That, and a version that checks its accesses, which the Rust bindings offer as a safe function.
    CAndChecked,
    /// Only that version, for the Python package.
    #[doc(hidden)]
    Checked,
    /// One that takes its arguments in the same way, and checks nothing.
    #[doc(hidden)]
    Unchecked,
}

/// The forms of output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// An object file.
    #[default]
    Object,
    /// Assembly text.
    Assembly,
    /// LLVM's IR as text.
    LlvmText,
    /// LLVM's IR as bitcode.
    Bitcode,
    /// abreast's own IR, after its last pass.
    Ir,
    /// No code: only the header, the dependencies and the front end's diagnostics.
    Header,
    /// The preprocessor's output.
    Preprocessed,
    /// The preprocessor's output, with each `#define` and `#undef` in its place.
    PreprocessedWithMacros,
    /// The macros that are defined at the end of the source.
    Macros,
}

impl Emit {
    /// Whether the compilation ends after the preprocessor.
    pub fn only_preprocesses(self) -> bool {
        matches!(self, Emit::Preprocessed | Emit::PreprocessedWithMacros | Emit::Macros)
    }
}

/// Sets of warnings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    /// Every warning.
    #[default]
    All,
    /// All but those about slow code.
    NoPerformance,
    /// No warning.
    None,
}
