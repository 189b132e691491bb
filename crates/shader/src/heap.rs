//! Moves a workgroup's largest variables to the heap, until the rest fit on the stack of any thread.
//!
//! ```text
//! call @f.workgroups(…)    =>    %block = call @malloc(…); call @f.workgroups(…, %block + 0, …); call @free(%block)
//! ```
//!
//! It runs on legal gang form, so that every other pass treats them as the variables that they are.

use abreast_ir::{
    BranchHint, Builder, Func, Function, Inst, InstKind, Layout, Linkage, Module, Op, Param, Scalar, Signature, Step,
    Type, Value, rewrite,
};
use rustc_hash::FxHashMap;

use crate::entry::workgroups_name;
use crate::surgery::add_param;

/// Half of what musl gives a thread, which is the least of any C library.
const STACK_BYTES: u64 = 64 << 10;

struct Variable {
    declaration: Inst,
    size: u64,
    align: u64,
}

/// `name` is that of the exported function. It aborts the process if there is no memory.
pub fn move_to_heap(module: &mut Module, name: &str) {
    let [Some(entry), Some(workgroups)] = [name, &workgroups_name(name)].map(|it| module.find_function(it)) else {
        return;
    };
    let layout = module.layout();
    let moved = largest_variables(&module.functions[workgroups], layout);
    let Some(align) = moved.iter().map(|it| it.align).max() else { return };

    let function = &mut module.functions[workgroups];
    let mut add = || add_param(function, Param { no_alias: true, ..Param::uniform(Type::PTR) });
    let params: FxHashMap<Inst, Value> = moved.iter().map(|it| (it.declaration, add())).collect();
    rewrite(function, |_, inst| params.get(&inst).map(|&param| [param][..].into()));

    let (integer, signature) = (layout.pointer_int(), function.signature.clone());
    let malloc = declare(module, "malloc", integer.into(), Some(Type::PTR));
    let free = declare(module, "free", Type::PTR, None);
    let sizes: Vec<i64> = moved.iter().map(|it| it.size.next_multiple_of(align) as i64).collect();
    rewrite(&mut module.functions[entry], |builder, inst| {
        if builder.function[inst].kind != InstKind::Call(workgroups) {
            return None;
        }
        let size = builder.int(integer, sizes.iter().sum::<i64>() + align as i64);
        let block = builder.call(malloc.0, &malloc.1, &[size])[0];
        let address = builder.convert(Op::PtrToInt, block, Scalar::I64);
        abort_if_null(builder, address);
        let (mut place, mut args) = (aligned(builder, block, address, align), builder.function[inst].args.to_vec());
        for &size in &sizes {
            args.push(place);
            place = builder.add_bytes(place, size);
        }
        let results = builder.call(workgroups, &signature, &args);
        builder.call(free.0, &free.1, &[block]);
        Some(results)
    });
}

fn largest_variables(function: &Function, layout: Layout) -> Vec<Variable> {
    let variable = |declaration: Inst| match &function[declaration].kind {
        InstKind::Deref(deref) if let Step::Local(local) = &deref.step => {
            Some(Variable { declaration, size: deref.ty.size(layout), align: u64::from(local.align).max(64) })
        }
        _ => None,
    };
    let mut variables: Vec<Variable> = function.all_insts().into_iter().filter_map(variable).collect();
    variables.sort_by_key(|it| it.size);
    let mut total = 0;
    variables.retain(|it| {
        total += it.size;
        total > STACK_BYTES
    });
    variables
}

fn declare(module: &mut Module, name: &str, param: Type, result: Option<Type>) -> (Func, Signature) {
    let (params, results) = (vec![Param::uniform(param)], result.into_iter().map(Param::uniform).collect());
    let signature = Signature { params, results, ..Signature::default() };
    (module.functions.push(Function::new(name, signature.clone(), Linkage::External)), signature)
}

fn abort_if_null(builder: &mut Builder, address: Value) {
    let is_null = builder.op_int(Op::Eq, address, 0);
    builder.open_if(is_null, BranchHint::Rare, &[]);
    builder.effect(Op::Abort, &[]);
    builder.close();
}

fn aligned(builder: &mut Builder, block: Value, address: Value, align: u64) -> Value {
    let zero = builder.int(Type::I64, 0);
    let negated = builder.op(Op::Sub, &[zero, address]);
    let gap = builder.op_int(Op::And, negated, align as i64 - 1);
    builder.op(Op::PtrAdd, &[block, gap])
}
