//! `float16` on targets that have no arithmetic for it, or not even conversions. LLVM would call a library for each lane.

use abreast_ir::Scalar::{F16, F32, F64, I16, I32, I64};
use abreast_ir::{InstKind, Op, Value, Values};

use crate::emit::{Emitter, Operation};

/// How many more bits of fraction a `float` has.
const EXTRA_BITS: i64 = 13;
/// The difference between the exponents' biases, in the place of a `float`'s exponent.
const REBIAS: i64 = (127 - 15) << 23;
const FLOAT_INFINITY: i64 = 0x7f80_0000;
const HALF_INFINITY: i64 = 0x7c00;
const HALF_NAN: i64 = 0x7e00;
const HALF_SIGN: i64 = 0x8000;
const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;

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

pub fn widen(emit: &mut Emitter, operation: &Operation) -> Value {
    let bits = emit.as_int(operation.args[0]);
    let bits = emit.convert(Op::SExt, bits, I32);
    let magnitude = emit.op_int(Op::And, bits, HALF_SIGN - 1);
    let aligned = emit.op_int(Op::Shl, magnitude, EXTRA_BITS);
    let normal = emit.op_int(Op::Add, aligned, REBIAS);
    let special = emit.op_int(Op::Or, aligned, FLOAT_INFINITY);
    let count = emit.convert(Op::SToF, magnitude, F32);
    let subnormal = emit.op_float(Op::FMul, count, f64::from(LEAST_NORMAL_HALF) / 1024.0);
    let subnormal = emit.as_int(subnormal);

    let is_finite = emit.op_int(Op::SLt, magnitude, HALF_INFINITY);
    let result = emit.select(is_finite, normal, special);
    let is_subnormal = emit.op_int(Op::SLt, magnitude, 1024);
    let result = emit.select(is_subnormal, subnormal, result);
    let sign = emit.op_int(Op::And, bits, i32::MIN.into());
    let result = emit.op(Op::Or, &[result, sign]);
    let result = emit.retype(result, F32);
    emit.convert(Op::FConvert, result, operation.result.scalar)
}

pub fn from_float(emit: &mut Emitter, operation: &Operation) -> Value {
    let ty = operation.result.with_scalar(I32);
    let absolute = emit.op(Op::FAbs, &operation.args);
    let magnitude = emit.as_int(absolute);

    // The last place of 0.5 is that of a subnormal half, so the sum rounds as needed.
    let sum = emit.op_float(Op::FAdd, absolute, 0.5);
    let sum = emit.as_int(sum);
    let subnormal = emit.op_int(Op::Sub, sum, 0.5f32.to_bits().into());

    let kept = emit.op_int(Op::LShr, magnitude, EXTRA_BITS);
    let odd = emit.op_int(Op::And, kept, 1);
    let rebiased = emit.op_int(Op::Add, magnitude, (1 << (EXTRA_BITS - 1)) - 1 - REBIAS);
    let rounded = emit.op(Op::Add, &[rebiased, odd]);
    let normal = emit.op_int(Op::LShr, rounded, EXTRA_BITS);
    let normal = emit.op_int(Op::SMin, normal, HALF_INFINITY);

    let is_subnormal = emit.op_int(Op::SLt, magnitude, LEAST_NORMAL_HALF.to_bits().into());
    let result = emit.select(is_subnormal, subnormal, normal);
    let (is_number, nan) = (emit.op_int(Op::SLe, magnitude, FLOAT_INFINITY), emit.int(ty, HALF_NAN));
    let result = emit.select(is_number, result, nan);
    let bits = emit.as_int(operation.args[0]);
    let high_half = emit.op_int(Op::AShr, bits, 16);
    let sign = emit.op_int(Op::And, high_half, -HALF_SIGN);
    let result = emit.op(Op::Or, &[result, sign]);
    let result = emit.convert(Op::Trunc, result, I16);
    emit.retype(result, F16)
}

/// Goes through a `float` whose last bit is set if any was dropped, so that only the second step rounds.
pub fn from_double(emit: &mut Emitter, operation: &Operation) -> Value {
    const DROPPED: i64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let bits = emit.retype(operation.args[0], I64);
    let dropped = emit.op_int(Op::And, bits, DROPPED);
    let carried = emit.op_int(Op::Add, dropped, DROPPED);
    let sticky = emit.op(Op::Or, &[bits, carried]);
    let odd = emit.op_int(Op::And, sticky, !DROPPED);
    let odd = emit.retype(odd, F64);
    let float = emit.convert(Op::FConvert, odd, F32);
    emit.convert(Op::FConvert, float, F16)
}
