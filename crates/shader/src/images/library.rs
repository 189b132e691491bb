//! The routines that are written in ISPC. They take and give scalars only, so their IR serves any width and target.

use std::sync::LazyLock;

use abreast_base::{Diagnostics, SourceMap};
use abreast_ir::pass::Unwatched;
use abreast_ir::{Builder, Module, Type, Value};
use abreast_passes::inline;
use abreast_target::Target;

const SOURCE: &str = concat!(
    include_str!("formats.ispc"),
    include_str!("any_format.ispc"),
    include_str!("addressing.ispc"),
    include_str!("filters.ispc"),
    include_str!("cube.ispc"),
);

static LIBRARY: LazyLock<Module> = LazyLock::new(|| {
    let (sources, diagnostics) = (&mut SourceMap::default(), &mut Diagnostics::default());
    let (file, target) = (
        sources.add("<images>".to_owned(), SOURCE.to_owned()),
        Target::from_name("avx2-i32x8").expect("it is a target"),
    );
    let tokens = abreast_preprocess::preprocess(&[file], &Default::default(), sources, diagnostics).tokens;
    let options = abreast_ispc::Options { wrap_signed_int: true, ..abreast_ispc::Options::new(target) };
    let compiled = abreast_ispc::compile(&tokens, &options, sources, diagnostics);
    let mut module = compiled.unwrap_or_else(|| panic!("{:?}", diagnostics.iter().collect::<Vec<_>>())).module;
    let options = abreast_passes::Options { target, optimise: true, small: false, unroll: true, short_arrays: false };
    abreast_passes::optimise(&mut module, &options, &mut Unwatched);
    module
});

/// Inlines a routine. A uniform parameter is one that is a constant as a rule, and takes any value all the same.
/// The `constants` follow the `values`.
pub fn call(builder: &mut Builder, name: &str, values: &[Value], constants: &[u32]) -> Value {
    let routine = LIBRARY.functions.values().find(|it| it.source_name.as_deref() == Some(name));
    let constants: Vec<Value> = constants.iter().map(|&it| builder.int(Type::I32, it.into())).collect();
    let results = routine.and_then(|routine| inline::splice(builder, routine, &[values, &constants].concat()));
    let result = results.expect("the library defines the routine")[0];

    let block = builder.function.def_inst(result).expect("an inlined routine is a block");
    let mut insts = Vec::new();
    builder.function.walk(builder.function[block].regions[0], &mut |inst| insts.push(inst));
    insts.into_iter().for_each(|inst| builder.function[inst].span = builder.span);
    result
}
