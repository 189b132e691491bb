//! Reductions of floats, whose order the table of operations fixes.

use abreast_ir::{Op, Value};

use crate::emit::{Emitter, Operation};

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
