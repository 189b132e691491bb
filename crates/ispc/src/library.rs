//! Reading the units of the standard library.

use abreast_base::{Diagnostics, SourceMap};
use abreast_ir::{Func, Module};

use crate::check::Checker;
use crate::lower::lower;
use crate::options::library_macros;
use crate::syntax::{self, ast};
use crate::types::{Scalar, Type};
use crate::{Options, stdlib};

/// The user's macros play no part.
pub fn parse(
    unit: stdlib::Unit,
    options: &Options,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> ast::Unit {
    let file = sources.add(format!("<stdlib/{}>", unit.name()), unit.source());
    let options = abreast_preprocess::Options { defines: library_macros(options), ..Default::default() };
    let tokens = abreast_preprocess::preprocess(&[file], &options, sources, diagnostics).tokens;
    syntax::parse(&tokens, true, diagnostics)
}

/// A module that holds, for each name and list of parameters, the library's function with those varying parameters.
/// The functions are internal and take a mask. None if there is no such function.
pub fn library_functions(
    wanted: &[(&str, &[Scalar])],
    options: &Options,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<(Module, Vec<Func>)> {
    let mut checker = Checker::new(options, sources, diagnostics);
    let functions = wanted.iter().map(|(name, parameters)| {
        checker.function_for(name, &parameters.iter().copied().map(Type::varying).collect::<Vec<_>>())
    });
    let functions: Vec<_> = functions.collect::<Option<_>>()?;
    Some(lower(&checker.finish()?, options, &functions))
}

/// A module that holds every function of the library but its templates, so that tests can compile them all.
pub fn whole_library(options: &Options, sources: &mut SourceMap, diagnostics: &mut Diagnostics) -> Option<Module> {
    let mut checker = Checker::new(options, sources, diagnostics);
    checker.use_whole_library();
    Some(lower(&checker.finish()?, options, &[]).0)
}
