//! Integer division as float division, for which every target has a vector instruction.
//!
//! A quotient that is not whole lies at least `1 / divisor` from the next integer, so it truncates rightly if its
//! relative error is below `1 / dividend`.

use abreast_ir::{InstKind, Op, Scalar, Type, Value};

use crate::emit::{Emitter, Operation};
use abreast_analysis::Range;

/// A reciprocal is raised by this many bits' worth of last places, to outweigh two roundings.
const NUDGE_BITS: u32 = 2;

/// What is left to LLVM becomes scalar divisions, or for a constant divisor shifts or a high product. That takes twice
/// the instructions of a `float` product in 32-bit lanes.
pub fn suits_floats(emit: &mut Emitter, operation: &Operation) -> bool {
    let Type { scalar, lanes } = operation.result;
    match emit.function.as_int(operation.args[1]) {
        _ if lanes == 1 || scalar == Scalar::I64 => false,
        Some(divisor) => {
            let is_signed = matches!(operation.op, Op::SDiv | Op::SRem);
            let is_shift = divisor.unsigned_abs().count_ones() <= 1;
            scalar == Scalar::I32 && !is_shift && fits_float(emit, operation.args[0], is_signed)
        }
        None => true,
    }
}

/// Whether `float` has the precision for quotients of this dividend.
fn fits_float(emit: &mut Emitter, dividend: Value, signed: bool) -> bool {
    let range = emit.range(dividend);
    let reads_as_signed = signed || range.is_natural();
    emit.ty(dividend).scalar != Scalar::I32
        || reads_as_signed && range.within(Range::signed(f32::MANTISSA_DIGITS - NUDGE_BITS - 2))
}

pub fn through_floats(emit: &mut Emitter, operation: &Operation) -> Value {
    let (dividend, divisor) = (operation.args[0], operation.args[1]);
    let signed = matches!(operation.op, Op::SDiv | Op::SRem);
    let quotient = quotient(emit, dividend, divisor, signed);
    if matches!(operation.op, Op::SDiv | Op::UDiv) {
        return quotient;
    }
    let whole_part = emit.op(Op::Mul, &[quotient, divisor]);
    emit.op(Op::Sub, &[dividend, whole_part])
}

fn quotient(emit: &mut Emitter, dividend: Value, divisor: Value, signed: bool) -> Value {
    let ty = emit.ty(dividend);
    let is_small = fits_float(emit, dividend, signed);
    let reads_as_signed = signed || is_small || emit.range(dividend).is_natural();
    let (float, digits) =
        if is_small { (Scalar::F32, f32::MANTISSA_DIGITS) } else { (Scalar::F64, f64::MANTISSA_DIGITS) };
    let dividend = to_float(emit, dividend, float, signed);
    let quotient = match uniform_value(emit, divisor) {
        Some(divisor) => {
            let divisor = to_float(emit, divisor, float, signed);
            let nudged_one = emit.float(float, 1.0 + 0.5f64.powi((digits - NUDGE_BITS) as i32));
            let reciprocal = emit.op(Op::FDiv, &[nudged_one, divisor]);
            let reciprocal = emit.splat(reciprocal, ty.lanes);
            emit.op(Op::FMul, &[dividend, reciprocal])
        }
        None => {
            let divisor = to_float(emit, divisor, float, signed);
            emit.op(Op::FDiv, &[dividend, divisor])
        }
    };
    let quotient = emit.convert(if reads_as_signed { Op::FToS } else { Op::FToU }, quotient, Scalar::I32);
    emit.resize(quotient, ty.scalar, signed)
}

fn to_float(emit: &mut Emitter, value: Value, float: Scalar, signed: bool) -> Value {
    let value = emit.resize(value, Scalar::I32, signed);
    let op = if signed || emit.range(value).is_natural() { Op::SToF } else { Op::UToF };
    emit.convert(op, value, float)
}

fn uniform_value(emit: &mut Emitter, vector: Value) -> Option<Value> {
    if emit.function.as_bits(vector).is_some() {
        return Some(emit.lane(vector, 0));
    }
    let data = &emit.function[emit.function.def_inst(vector)?];
    (data.kind == InstKind::Splat).then(|| data.args[0])
}
