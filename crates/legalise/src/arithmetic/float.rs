//! Estimates, scaling and rounding of floats.

use abreast_ir::{Op, Scalar, Type, Value};

use crate::emit::{Emitter, Operation};
use abreast_analysis::Range;

/// The operand of an AVX-512 instruction that leaves rounding to the control register.
const CURRENT_ROUNDING: i64 = 4;

fn fraction_bits(scalar: Scalar) -> u32 {
    if scalar == Scalar::F32 { f32::MANTISSA_DIGITS - 1 } else { f64::MANTISSA_DIGITS - 1 }
}

fn exponent_bias(scalar: Scalar) -> i64 {
    i64::from(if scalar == Scalar::F32 { f32::MAX_EXP } else { f64::MAX_EXP }) - 1
}

fn x86_estimate_name(op: Op) -> &'static str {
    if op == Op::RcpEstimate { "rcp" } else { "rsqrt" }
}

pub fn estimate_sse(emit: &mut Emitter, operation: &Operation) -> Value {
    let (stem, bytes) = (x86_estimate_name(operation.op), emit.register_for(operation.result, emit.register_bytes()));
    let name = if bytes == 16 { format!("x86.sse.{stem}.ps") } else { format!("x86.avx.{stem}.ps.256") };
    emit.by_register(&operation.args, bytes, |emit, args| emit.intrinsic(&name, args, emit.ty(args[0])))
}

pub fn estimate_avx512(emit: &mut Emitter, operation: &Operation) -> Value {
    unmasked_avx512(emit, &format!("{}14", x86_estimate_name(operation.op)), &operation.args, false)
}

/// Calls an intrinsic that takes a value for the lanes that are off and a mask after `args`.
fn unmasked_avx512(emit: &mut Emitter, stem: &str, args: &[Value], rounds: bool) -> Value {
    let ty = emit.ty(args[0]);
    let bytes = emit.register_for(ty, emit.register_bytes());
    let name = format!("x86.avx512.{stem}.{}.{}", if ty.scalar == Scalar::F32 { "ps" } else { "pd" }, 8 * bytes);
    emit.by_register(args, bytes, |emit, args| {
        let ty = emit.ty(args[0]);
        let mut args = args.to_vec();
        args.extend([emit.int(ty, 0), emit.int(if ty.lanes > 8 { Type::I16 } else { Type::I8 }, -1)]);
        args.extend((rounds && bytes == 64).then(|| emit.int(Type::I32, CURRENT_ROUNDING)));
        emit.intrinsic(&name, &args, ty)
    })
}

/// NEON's estimates have 8 bits, so one step of Newton's method follows.
pub fn estimate_neon(emit: &mut Emitter, operation: &Operation) -> Value {
    let stem = if operation.op == Op::RcpEstimate { "frecp" } else { "frsqrt" };
    emit.by_register(&operation.args, 16, |emit, args| {
        let ty = emit.ty(args[0]);
        let name = |letter| format!("aarch64.neon.{stem}{letter}.v{}{}", ty.lanes, ty.scalar.name());
        let guess = emit.intrinsic(&name('e'), args, ty);
        let power = if operation.op == Op::RcpEstimate { guess } else { emit.op(Op::FMul, &[guess, guess]) };
        let correction = emit.intrinsic(&name('s'), &[args[0], power], ty);
        emit.op(Op::FMul, &[guess, correction])
    })
}

pub fn by_division(emit: &mut Emitter, operation: &Operation) -> Value {
    let divisor = if operation.op == Op::RcpEstimate { operation.args[0] } else { emit.op(Op::Sqrt, &operation.args) };
    let one = emit.float(operation.result, 1.0);
    emit.op(Op::FDiv, &[one, divisor])
}

/// `fmin` and `fmax`.
pub fn by_comparison(emit: &mut Emitter, operation: &Operation) -> Value {
    let (a, b) = (operation.args[0], operation.args[1]);
    let takes_first = emit.op(Op::FLt, &if operation.op == Op::FMin { [a, b] } else { [b, a] });
    emit.select(takes_first, a, b)
}

pub fn ldexp_avx512(emit: &mut Emitter, operation: &Operation) -> Value {
    let exponent = emit.convert(Op::SToF, operation.args[1], operation.result.scalar);
    unmasked_avx512(emit, "mask.scalef", &[operation.args[0], exponent], true)
}

/// Multiplies by up to three normal powers of two, the furthest from 1 last. If an earlier product rounds, the last
/// takes it to zero or infinity anyway.
pub fn ldexp(emit: &mut Emitter, operation: &Operation) -> Value {
    let scalar = operation.result.scalar;
    let bias = exponent_bias(scalar);
    let mut rest = operation.args[1];
    let mut exponents = vec![rest];
    if !emit.range(rest).within(Range { least: (1 - bias).into(), most: bias.into() }) {
        exponents = (0..3)
            .map(|_| {
                let floored = emit.op_int(Op::SMax, rest, 1 - bias);
                let exponent = emit.op_int(Op::SMin, floored, bias);
                rest = emit.op(Op::Sub, &[rest, exponent]);
                exponent
            })
            .collect();
    }
    exponents.into_iter().rev().fold(operation.args[0], |product, exponent| {
        let biased = emit.op_int(Op::Add, exponent, bias);
        let int = emit.int_like(scalar);
        let biased = emit.resize(biased, int, false);
        let bits = emit.op_int(Op::Shl, biased, fraction_bits(scalar).into());
        let power = emit.retype(bits, scalar);
        emit.op(Op::FMul, &[product, power])
    })
}

pub fn round_to_int_sse(emit: &mut Emitter, operation: &Operation) -> Value {
    let bytes = emit.register_for(operation.result, emit.register_bytes());
    emit.by_register(&operation.args, bytes, |emit, args| {
        let ty = emit.ty(args[0]).with_scalar(Scalar::I32);
        match bytes {
            16 => emit.intrinsic("x86.sse2.cvtps2dq", args, ty),
            32 => emit.intrinsic("x86.avx.cvt.ps2dq.256", args, ty),
            _ => {
                let args = [args[0], emit.int(ty, 0), emit.int(Type::I16, -1), emit.int(Type::I32, CURRENT_ROUNDING)];
                emit.intrinsic("x86.avx512.mask.cvtps2dq.512", &args, ty)
            }
        }
    })
}

pub fn round_to_int(emit: &mut Emitter, operation: &Operation) -> Value {
    let whole = emit.op(Op::RoundEven, &operation.args);
    emit.convert(Op::FToS, whole, Scalar::I32)
}

/// Rounds by adding a number so large that the sum has no fraction, then steps back where that went the wrong way.
pub fn round(emit: &mut Emitter, operation: &Operation) -> Value {
    let value = operation.args[0];
    let large = 2f64.powi(fraction_bits(operation.result.scalar) as i32);
    let magnitude = emit.op(Op::FAbs, &[value]);
    let sum = emit.op_float(Op::FAdd, magnitude, large);
    let nearest_magnitude = emit.op_float(Op::FSub, sum, large);
    let nearest = emit.op(Op::CopySign, &[nearest_magnitude, value]);
    let mut step_if_less = |step, from, operands: [Value; 2]| {
        let (overshot, one) = (emit.op(Op::FLt, &operands), emit.float(operation.result, 1.0));
        let amount = emit.or_zero(overshot, one);
        emit.op(step, &[from, amount])
    };
    let whole = match operation.op {
        Op::Floor => step_if_less(Op::FSub, nearest, [value, nearest]),
        Op::Ceil => step_if_less(Op::FAdd, nearest, [nearest, value]),
        Op::FTrunc => step_if_less(Op::FSub, nearest_magnitude, [magnitude, nearest_magnitude]),
        _ => nearest_magnitude,
    };
    let whole = emit.op(Op::CopySign, &[whole, value]);
    let has_fraction = emit.op_float(Op::FLt, magnitude, large);
    emit.select(has_fraction, whole, value)
}
