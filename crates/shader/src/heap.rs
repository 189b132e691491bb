//! Moves a workgroup's largest variables to the heap, until the rest fit on the stack of any thread.
//!
//! ```text
//! call @f.workgroups(…)    =>    %block = call @malloc(…); call @f.workgroups(…, %block + 0, …); call @free(%block)
//! ```
//!
//! It runs on legal gang form, so that every other pass treats them as the variables that they are. No function
//! is recursive, so each variable needs one place.

use abreast_ir::pass::Watcher;
use abreast_ir::{
    BranchHint, Builder, Form, Func, Function, Inst, InstKind, Linkage, Module, Op, Param, Scalar, Signature, Step,
    Type, Value, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::definitions;
use crate::entry::workgroups_name;
use crate::implicit_params::ImplicitParams;

abreast_ir::passes! {
    /// Moves a shader's largest variables off the stack
    HEAP "heap" Required Gang;
}

/// Half of what musl gives a thread, which is the least of any C library.
const STACK_BYTES: u64 = 64 << 10;

struct Variable {
    declaration: (Func, Inst),
    size: u64,
    align: u64,
}

/// `name` is that of the exported function. It aborts the process if there is no memory.
pub fn run(module: &mut Module, name: &str, watcher: &mut dyn Watcher) {
    watcher.run(&HEAP, module, &mut |module| module.form == Form::Gang && move_to_heap(module, name).is_some());
}

fn move_to_heap(module: &mut Module, name: &str) -> Option<()> {
    let (entry, workgroups) = (module.find_function(name)?, module.find_function(&workgroups_name(name))?);
    let moved = largest_variables(module, entry);
    let align = moved.iter().map(|it| it.align).max()?;

    let (mut params, declarations) =
        (ImplicitParams::new(module), moved.iter().map(|it| it.declaration).collect::<FxHashSet<_>>());
    for func in definitions(module) {
        rewrite(&mut module.functions[func], |builder, inst| {
            let param = Param { no_alias: true, ..Param::uniform(Type::PTR) };
            declarations
                .contains(&(func, inst))
                .then(|| [params.get(func, builder.function, (func, inst), param)][..].into())
        });
    }

    let (integer, signature) = (module.layout().pointer_int(), module.functions[workgroups].signature.clone());
    let mut places = FxHashMap::default();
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
        let (mut place, args) = (aligned(builder, block, address, align), builder.function[inst].args.to_vec());
        for (variable, &size) in moved.iter().zip(&sizes) {
            places.insert(variable.declaration, place);
            place = builder.add_bytes(place, size);
        }
        let results = builder.call(workgroups, &signature, &args);
        builder.call(free.0, &free.1, &[block]);
        Some(results)
    });
    params.connect(module, |caller, _, _, declaration| (caller == entry).then(|| places[&declaration]));
    Some(())
}

fn largest_variables(module: &Module, entry: Func) -> Vec<Variable> {
    let variable = |declaration: (Func, Inst)| match &module.functions[declaration.0][declaration.1].kind {
        InstKind::Deref(deref) if let Step::Local(local) = &deref.step => {
            Some(Variable { declaration, size: deref.ty.size(module.layout()), align: u64::from(local.align).max(64) })
        }
        _ => None,
    };
    let insts = |func: Func| module.functions[func].all_insts().into_iter().map(move |inst| (func, inst));
    let callees = definitions(module).into_iter().filter(|&func| func != entry);
    let mut variables: Vec<Variable> = callees.flat_map(insts).filter_map(variable).collect();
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
