//! Finds globals, and turns them into locals: shared memory belongs to the call that runs the workgroup.
//!
//! ```text
//! %a = global @tile; %b = element %a, %i     =>     %tile = local; …; %b = element %tile, %i
//! ```

use std::mem;

use abreast_ir::shader::SystemValue;
use abreast_ir::{Builder, Function, Global, Inst, InstKind, Local, Mode, Module, Op, Step, Type, Value, rewrite};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::WORKGROUP_BYTES;
use crate::edit::body;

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

/// Makes every deref of these globals one of the local that goes with it.
pub fn replace_globals(function: &mut Function, locals: &FxHashMap<Global, Value>) {
    for inst in function.all_insts() {
        let is_replaced = |function: &Function| {
            root_global(function, function.result(inst)).is_some_and(|it| locals.contains_key(&it))
        };
        if matches!(function[inst].kind, InstKind::Deref(_))
            && is_replaced(function)
            && let InstKind::Deref(deref) = &mut function[inst].kind
        {
            deref.mode = Mode::Local;
        }
    }
    rewrite(function, |builder, inst| match &builder.function[inst].kind {
        InstKind::Deref(deref) if let Step::Global(global) = deref.step => {
            locals.get(&global).map(|&local| [local][..].into())
        }
        _ => None,
    });
}

/// The memory is cleared once for each range of workgroups, so that nothing of the stack's past shows in it.
pub fn move_shared_to_stack(function: &mut Function, module: &Module) -> Result<(), String> {
    let (body, used) = (body(function), used_globals(function));
    let rest = mem::take(&mut function[body].insts);
    let mut builder = Builder::at_end(function, body);
    let mut locals = FxHashMap::default();
    for (global, data) in
        module.globals.iter().filter(|(global, data)| data.mode == Mode::Shared && used.contains(global))
    {
        let local = builder.local_with(data.ty.clone(), Local { align: data.align, debug: None });
        let (zero, size) = (builder.int(Type::I8, 0), builder.int(Type::I64, data.ty.size(module.layout()) as i64));
        builder.effect(Op::FillBytes, &[local, zero, size]);
        locals.insert(global, local);
    }
    function[body].insts.extend(rest);
    replace_globals(function, &locals);

    let size_of = |function: &Function, inst: Inst| match &function[inst].kind {
        InstKind::Deref(deref) if matches!(deref.step, Step::Local(_)) => deref.ty.size(module.layout()),
        _ => 0,
    };
    let sizes = |function: &Function| function.all_insts().into_iter().map(|inst| size_of(function, inst)).sum::<u64>();
    if sizes(function) + module.functions.values().map(sizes).sum::<u64>() > WORKGROUP_BYTES {
        return Err(format!("the variables of a workgroup pass the limit of {} MiB", WORKGROUP_BYTES >> 20));
    }
    Ok(())
}

fn used_globals(function: &Function) -> Vec<Global> {
    let global_of = |inst: Inst| match &function[inst].kind {
        InstKind::Deref(deref) if let Step::Global(global) = deref.step => Some(global),
        _ => None,
    };
    let mut globals: Vec<Global> = function.all_insts().into_iter().filter_map(global_of).collect();
    globals.sort();
    globals.dedup();
    globals
}

pub fn drop_unused_globals(module: &mut Module) {
    let (old, mut kept) = (mem::take(&mut module.globals), FxHashMap::default());
    let mut globals = PrimaryMap::new();
    for function in module.functions.values_mut() {
        renumber_globals(function, |global| *kept.entry(global).or_insert_with(|| globals.push(old[global].clone())));
    }
    module.globals = globals;
}

pub fn renumber_globals(function: &mut Function, mut renumber: impl FnMut(Global) -> Global) {
    for inst in function.all_insts() {
        if let InstKind::Deref(deref) = &mut function[inst].kind
            && let Step::Global(global) = &mut deref.step
        {
            *global = renumber(*global);
        }
    }
}
