//! What several passes ask of a function, or do to it.

use std::mem;

use abreast_ir::shader::SystemValue;
use abreast_ir::{Builder, Func, Function, Global, Inst, InstKind, Mode, Module, Op, Param, Region, Step, Type, Value};
use rustc_hash::FxHashSet;

/// Lends a function apart from its module, which keeps the declaration meanwhile.
pub fn with_function<T>(module: &mut Module, func: Func, work: impl FnOnce(&mut Function, &mut Module) -> T) -> T {
    let declaration = module.functions[func].declaration();
    let mut function = mem::replace(&mut module.functions[func], declaration);
    let result = work(&mut function, module);
    module.functions[func] = function;
    result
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

/// The global that a chain of derefs starts at.
pub fn root_global(function: &Function, pointer: Value) -> Option<Global> {
    match function.as_deref(function.root(pointer))?.0.step {
        Step::Global(global) => Some(global),
        _ => None,
    }
}

/// The system value that a deref leads into.
pub fn system_value(function: &Function, module: &Module, pointer: Value) -> Option<SystemValue> {
    function.as_deref(pointer).filter(|(deref, _)| deref.mode == Mode::SystemValue)?;
    SystemValue::of(&module.globals[root_global(function, pointer)?])
}

/// A deref of a system value, which the module declares if it has not yet.
pub fn system_deref(builder: &mut Builder, module: &mut Module, value: SystemValue) -> Value {
    let known = module.globals.iter().find(|(_, data)| SystemValue::of(data) == Some(value)).map(|(global, _)| global);
    let global = known.unwrap_or_else(|| module.globals.push(value.declaration()));
    builder.global(global, &module.globals[global])
}

/// Whether an invocation shares memory with others, waits for them, or looks at its gang.
pub fn uses_other_lanes(function: &Function, module: &Module) -> bool {
    use SystemValue::{EqMask, GeMask, GtMask, Lane, LeMask, LtMask, SubgroupId};
    function.all_insts().into_iter().any(|inst| match &function[inst].kind {
        InstKind::Op(op, _) => {
            matches!(op, Op::Barrier | Op::GangFence | Op::Active) || (op.row().reads_other_lanes() && *op != Op::Width)
        }
        InstKind::Loop(_) => may_wait(function, function[inst].regions[0]),
        InstKind::Deref(deref) => {
            let value = system_value(function, module, function.result(inst));
            deref.mode == Mode::Shared
                || matches!(value, Some(SubgroupId | Lane | EqMask | GeMask | GtMask | LeMask | LtMask))
        }
        _ => false,
    })
}

/// Whether a loop may be waiting for another workgroup, which then must not be in the same gang.
fn may_wait(function: &Function, body: Region) -> bool {
    let (mut answers, mut waits) = (FxHashSet::<Value>::default(), false);
    function.walk(body, &mut |inst| {
        let data = &function[inst];
        waits |= matches!(data.kind, InstKind::Op(Op::Fence | Op::CompilerFence, _))
            || data.args.iter().any(|arg| answers.contains(arg));
        answers.extend(data.results.iter().filter(|_| matches!(data.kind, InstKind::Atomic { .. })));
    });
    waits
}

pub fn load_component(builder: &mut Builder, array: Value, index: i64) -> Value {
    let index = builder.int(Type::I32, index);
    let element = builder.element(array, index);
    builder.load(element)
}

/// `value` in the active lanes, and `otherwise` in the rest.
pub fn where_active(builder: &mut Builder, value: Value, otherwise: Value) -> Value {
    let active = builder.op(Op::Active, &[]);
    builder.select(active, value, otherwise)
}
