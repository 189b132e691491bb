//! The vectors that widening makes of the lanes' numbers: the mask of a tail, and the index of a `foreach`.

use abreast_ir::{Function, InstKind, Op, Scalar, Value};

/// The `i32` below which the lanes are on, if the mask is of that form: the tail of a `foreach`, or a packed store.
pub fn prefix_length(function: &Function, mask: Value) -> Option<Value> {
    let (Op::SLt, &[lanes, limit]) = function.as_op(mask)? else { return None };
    splat_beside_lane_numbers(function, limit, lanes).filter(|_| function.ty(limit).scalar == Scalar::I32)
}

/// The integer in the first lane, if each lane holds one more than the lane before it.
pub fn first_of_run(function: &Function, value: Value) -> Option<Value> {
    let (Op::Add, &[first, lanes]) = function.as_op(value)? else { return None };
    splat_beside_lane_numbers(function, first, lanes)
}

fn splat_beside_lane_numbers(function: &Function, splat: Value, lanes: Value) -> Option<Value> {
    let (lanes, splat) = (function.as_lanes(lanes)?, &function[function.def_inst(splat)?]);
    (splat.kind == InstKind::Splat && (0..).zip(lanes).all(|(lane, bits)| bits == lane)).then(|| splat.args[0])
}
