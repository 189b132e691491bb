//! Reads an array of indices ahead of the loop that uses them, for the least and the greatest.
//!
//! ```text
//! foreach %i { … load %table[load %keys[%i]] … }    =>    foreach %i { %most = max %most, (load %keys[%i]) }; …
//! ```

use abreast_analysis::Shape;
use abreast_ir::{Builder, Function, Inst, MemType, Op, Scalar, Unroll, Value, Values};

use super::{Extents, Interval};
use crate::version::accesses::{Accesses, can_move};

const DEPTH: u32 = 8;

/// The loads of integers that every lane makes, from consecutive places that follow from the index alone, and that no
/// store through the same pointer could change.
pub fn candidates(function: &Function, accesses: &Accesses, extents: &Extents) -> Vec<Inst> {
    let body = function[accesses.foreach].regions[0];
    let is_safe =
        |&inst: &Inst| !accesses.has_guard || !function[inst].kind.is_guard() && function[inst].regions.is_empty();
    let unguarded = || function[body].insts.iter().copied().take_while(is_safe);
    let loads = accesses.all.iter().filter(|it| !it.is_store && unguarded().any(|inst| inst == it.inst));
    let loads = loads.filter(|load| {
        let (scalar, size) = (function.ty(function.result(load.inst)).scalar, load.bytes.end - load.bytes.start);
        matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32)
            && matches!(accesses.shapes.get(load.address), Shape::Linear { stride, .. } if stride == size)
            && follows_index(function, extents, load.address, DEPTH)
            && !function.is_local(load.root)
            && accesses.rivals(function, load.inst).all(|store| store.root != load.root)
    });
    loads.map(|load| load.inst).collect()
}

fn follows_index(function: &Function, extents: &Extents, value: Value, depth: u32) -> bool {
    let is_made = |inst| {
        depth > 0
            && can_move(function, inst)
            && function[inst].args.iter().all(|&it| follows_index(function, extents, it, depth - 1))
    };
    extents.is_invariant(value)
        || function[function[extents.foreach].regions[0]].params.contains(&value)
        || extents.is_inside(value) && function.def_inst(value).is_some_and(is_made)
}

pub fn bounds(out: &mut Builder, extents: &mut Extents, load: Inst, signed: bool) -> Interval {
    let (foreach, ty) = (out.function[extents.foreach].clone(), out.ty(out.function.result(load)));
    let address = out.function[load].args[0];
    hoist_invariants(out, extents, address);
    let top = if signed { ty.scalar.sign_bit() - 1 } else { ty.scalar.all_ones() } as i64;
    let ends = [top, !top].map(|start| {
        let (variable, start) = (out.local(MemType::value(ty).per_lane()), out.int(ty, start));
        out.initialise(variable, start);
        variable
    });
    let ops = match signed {
        true => [(Op::SMin, Op::ReduceSMin), (Op::SMax, Op::ReduceSMax)],
        false => [(Op::UMin, Op::ReduceUMin), (Op::UMax, Op::ReduceUMax)],
    };
    let index = out.open_foreach(foreach.args[0], foreach.args[1], Unroll::Auto);
    let address = at_index(out, extents, address, index);
    let key = out.load(address);
    for (variable, (op, _)) in ends.into_iter().zip(ops) {
        let old = out.load(variable);
        let new = out.op(op, &[old, key]);
        out.store(variable, new);
    }
    out.close();
    let [least, most] = [0, 1].map(|end| {
        let lanes = out.load(ends[end]);
        let extreme = out.op(ops[end].1, &[lanes]);
        out.resize(extreme, Scalar::I64, signed)
    });
    Interval { least, most, valid: out.bool(true) }
}

/// What is made once must be made where later code can see it.
fn hoist_invariants(out: &mut Builder, extents: &mut Extents, value: Value) {
    if extents.is_invariant(value) {
        extents.outside(out, value);
    } else if let Some(inst) = out.function.def_inst(value) {
        out.function[inst].args.clone().into_iter().for_each(|arg| hoist_invariants(out, extents, arg));
    }
}

fn at_index(out: &mut Builder, extents: &mut Extents, value: Value, index: Value) -> Value {
    if extents.is_invariant(value) {
        return extents.outside(out, value);
    }
    let Some(data) = out.function.def_inst(value).map(|inst| out.function[inst].clone()) else { return index };
    let args: Values = data.args.iter().map(|&arg| at_index(out, extents, arg, index)).collect();
    out.value(data.kind, &args, out.ty(value))
}
