//! Compiles ISPC programs and Vulkan compute shaders to native SIMD code.
//!
//! [`compile`] gives an object file and a C header; [`load`] gives code that can be called in this process; [`interpret`] runs a program with checks.
//! All may be used from several threads at once. Errors and warnings are values.
//!
//! ```
//! use abreast::{Options, Source, Target};
//!
//! let source = Source::text(
//!     "scale.ispc",
//!     "export void scale(uniform float x[], uniform int n) { foreach (i = 0 ... n) x[i] *= 2; }",
//! );
//! let mut options = Options::default();
//! options.targets.push(Target::from_name("avx2-i32x8")?);
//! let compilation = abreast::compile(&source, &options)?;
//! assert!(compilation.header.contains("void scale("));
//! assert!(!compilation.code.is_empty());
//!
//! let error = abreast::compile(&Source::text("wrong.ispc", "int f() { return y; }"), &options).unwrap_err();
//! assert_eq!(error.diagnostics[0].place.as_ref().unwrap().column, 18);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod command_line;
mod compile;
mod diagnostic;
mod entries;
mod explain;
mod interpret;
mod ispc;
mod job;
mod link;
mod load;
mod lsp;
mod options;
mod passes;
mod pipeline;
mod report;
#[cfg(feature = "shaders")]
pub mod shader;
mod slow_accesses;
mod source;
mod threads;
mod width;

pub use abreast_base::Severity;
pub use abreast_ispc::MathLib;
pub use abreast_llvm::{CodeModel, DebugInfo, FastMath, OptLevel, Options as CodeOptions, Pic, StackProtector};
pub use abreast_target::{Isa, Target};

pub use compile::{Compilation, Variant, compile, variant_path};
pub use diagnostic::{Diagnostic, Error, Note, Place};
pub use explain::explain;
pub use interpret::{Interpretation, interpret};
pub use link::link;
pub use load::{Program, load};
pub use options::{Emit, Entries, Options, Warnings};
pub use passes::{pass_list, pass_names};
pub use report::Report;
pub use source::Source;

/// What a [`Target`] is chosen by.
pub mod target {
    pub use abreast_target::{Arch, Cpu, Error, Os, Request, target_names};
}

/// The version of LLVM that generates the code, such as `22.1.8`.
pub fn llvm_version() -> String {
    abreast_llvm::version()
}
