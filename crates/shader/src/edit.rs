//! Edits to functions that several passes make.

use std::mem;

use abreast_analysis::callees_first;
use abreast_ir::{
    BranchHint, Builder, Func, Function, Inst, InstKind, Module, Param, Region, Step, Type, Value, Values, rewrite,
};

/// Lends a function apart from its module, which keeps the declaration meanwhile.
pub fn with_function<T>(module: &mut Module, func: Func, work: impl FnOnce(&mut Function, &mut Module) -> T) -> T {
    let declaration = module.functions[func].declaration();
    let mut function = mem::replace(&mut module.functions[func], declaration);
    let result = work(&mut function, module);
    module.functions[func] = function;
    result
}

/// The defined functions that the outside can reach, callees first.
pub fn definitions(module: &Module) -> Vec<Func> {
    callees_first(module).into_iter().filter(|&func| module.functions[func].body.is_some()).collect()
}

/// Gives whether `work` says that it changed any.
pub fn each_function(module: &mut Module, mut work: impl FnMut(&mut Function, &mut Module) -> bool) -> bool {
    definitions(module).into_iter().filter(|&func| with_function(module, func, &mut work)).count() > 0
}

/// [`rewrite`] for every function.
pub fn rewrite_all(module: &mut Module, mut rule: impl FnMut(&mut Builder, Inst) -> Option<Values>) -> bool {
    each_function(module, |function, _| rewrite(function, &mut rule))
}

pub fn body(function: &Function) -> Region {
    function.body.expect("the function is defined")
}

pub fn add_param(function: &mut Function, param: Param) -> Value {
    function.signature.params.push(param);
    function.add_param(body(function), param.ty)
}

/// Moves the body into a block, which returning leaves. Gives the block, which is in no region; the body is empty.
pub fn detach_body(function: &mut Function) -> Inst {
    let block = function.new_inst(InstKind::Block, &[], &[], function.span);
    for inst in function.all_insts() {
        if function[inst].kind == InstKind::Return {
            function[inst].kind = InstKind::Exit(block);
        }
    }
    let (body, region) = (body(function), function.new_region(&[]));
    function[region].insts = mem::take(&mut function[body].insts);
    function[block].regions.push(region);
    block
}

pub fn load_component(builder: &mut Builder, array: Value, index: i64) -> Value {
    let index = builder.int(Type::I32, index);
    let element = builder.element(array, index);
    builder.load(element)
}

/// The constant that an operation of a shader takes as an argument.
pub fn immediate(builder: &Builder, value: Value) -> u64 {
    builder.function.as_bits(value).expect("the argument is a constant")
}

pub fn result_types(builder: &Builder, inst: Inst) -> Vec<Type> {
    builder.function[inst].results.iter().map(|&result| builder.ty(result)).collect()
}

/// An access that happens only `in_bounds`, and otherwise gives zeros of these types.
pub fn guarded(
    builder: &mut Builder,
    in_bounds: Value,
    types: &[Type],
    access: impl FnOnce(&mut Builder) -> Values,
) -> Values {
    if builder.function.as_bits(in_bounds) == Some(1) {
        return access(builder);
    }
    builder.open_if(in_bounds, BranchHint::Likely, types);
    let values = access(builder);
    builder.yield_values(&values);
    builder.open_else();
    let zeros: Values = types.iter().map(|&ty| builder.int(ty, 0)).collect();
    builder.yield_values(&zeros);
    builder.close()
}

/// Gives a member or an element the mode that its parent has now.
pub fn inherit_mode(function: &mut Function, inst: Inst) {
    let mode = function[inst].args.first().and_then(|&parent| function.as_deref(parent)).map(|(parent, _)| parent.mode);
    if let (InstKind::Deref(deref), Some(mode)) = (&mut function[inst].kind, mode)
        && deref.step != Step::Cast
    {
        deref.mode = mode;
    }
}
