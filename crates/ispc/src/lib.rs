//! The ISPC front end. Internal to abreast: no stable interface.
//!
//! Tokens become a syntax tree (`syntax`), then a checked tree (`check`, `tree`), then IR in lane form (`lower`).
//! Nothing here knows of masks or of instruction sets. The standard library is ISPC source, read as it is needed.

mod builtin;
mod check;
mod constant;
mod evaluate;
mod ids;
pub mod index;
mod interface;
mod library;
mod lint;
mod lower;
mod operator;
mod options;
mod scopes;
pub mod stdlib;
mod syntax;
mod tree;
mod types;

use abreast_base::{Diagnostics, SourceMap, Span};
use abreast_interface::Interface;
use abreast_ir::Module;
use abreast_preprocess::Token;

use crate::check::Checker;
pub use crate::library::{library_functions, whole_library};
pub use crate::options::{IntrinsicResolver, MathLib, Options, predefined_macros};
pub use crate::stdlib::HEADERS as BUILTIN_HEADERS;
pub use crate::types::Scalar;

/// A failure whose diagnostic has been given.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Result<T, E = Reported> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Compiled {
    pub module: Module,
    pub interface: Interface,
    /// The updates of uniform variables that seem meant to count lanes, for the checked mode.
    pub counters: Vec<Span>,
}

/// Compiles a preprocessed file. None if `diagnostics` holds an error afterwards.
pub fn compile(
    tokens: &[Token],
    options: &Options,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Compiled> {
    let unit = syntax::parse(tokens, !options.no_stdlib, diagnostics);
    let mut checker = Checker::new(options, sources, diagnostics);
    checker.check_unit(unit);
    let program = checker.finish()?;
    let (module, interface) = (lower::lower(&program, options, &[]).0, interface::describe(&program, options));
    Some(Compiled { module, interface, counters: program.counters.clone() })
}
