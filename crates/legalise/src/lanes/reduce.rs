//! Reductions to one value.

use abreast_ir::{Op, Type, Value};

use crate::emit::{Emitter, Operation};
use crate::facts::prefix_length;

/// `any` or `all` of a mask whose lanes are on below some length.
pub fn of_prefix(emit: &mut Emitter, operation: &Operation) -> Value {
    let length = prefix_length(emit.function, operation.args[0]).expect("the mask is a prefix");
    let needed = if operation.op == Op::Any { 1 } else { emit.lanes(operation.args[0]) };
    let needed = emit.int(Type::I32, needed.into());
    emit.op(Op::SLe, &[needed, length])
}

/// Of floats, whose order the table of operations fixes.
pub fn by_halves(emit: &mut Emitter, operation: &Operation) -> Value {
    let op = match operation.op {
        Op::ReduceFAdd => Op::FAdd,
        Op::ReduceFMul => Op::FMul,
        Op::ReduceFMin => Op::FMin,
        _ => Op::FMax,
    };
    let mut value = operation.args[0];
    while emit.ty(value).is_vector() {
        let halves = emit.halves(value);
        value = emit.op(op, &halves);
    }
    value
}
