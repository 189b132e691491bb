//! `float16` on targets that have no arithmetic for it.

use abreast_ir::Scalar::{F16, F32, F64, I16};
use abreast_ir::{InstKind, Op, Value, Values};

use crate::emit::{Emitter, Operation};

const HALF_SIGN: i64 = 0x8000;

/// Computes in a type that is wide enough for a second rounding to change nothing.
pub fn promote(emit: &mut Emitter, operation: &Operation) -> Value {
    let wide = if operation.op == Op::Fma { F64 } else { F32 };
    let widen = |&arg: &Value| if emit.ty(arg).scalar == F16 { emit.convert(Op::FConvert, arg, wide) } else { arg };
    let args: Values = operation.args.iter().map(widen).collect();
    // The product of two halves is exact as a double.
    let kind = InstKind::Op(if operation.op == Op::Fma { Op::MulAdd } else { operation.op }, operation.flags);
    if operation.result.scalar != F16 {
        return emit.value(kind, &args, operation.result);
    }
    let result = emit.value(kind, &args, operation.result.with_scalar(wide));
    emit.convert(Op::FConvert, result, F16)
}

pub fn on_sign_bit(emit: &mut Emitter, operation: &Operation) -> Value {
    let bits = emit.as_int(operation.args[0]);
    let flip = match operation.op {
        Op::FNeg => emit.int(operation.result.with_scalar(I16), -1),
        Op::FAbs => bits,
        _ => {
            let other = emit.as_int(operation.args[1]);
            emit.op(Op::Xor, &[bits, other])
        }
    };
    let flip = emit.op_int(Op::And, flip, HALF_SIGN);
    let result = emit.op(Op::Xor, &[bits, flip]);
    emit.retype(result, F16)
}
