//! Conversions between floats and 64-bit integers, for which x86 has no vector instruction before AVX-512.

use abreast_ir::Scalar::{F32, F64, I32, I64};
use abreast_ir::{BranchHint, Op, Value};

use crate::emit::{Emitter, Operation};

const WORD: f64 = (1u64 << 32) as f64;
/// A whole number of up to 51 bits that is added to this lands in the low bits of the sum.
const SHIFTER: f64 = (3u64 << 51) as f64;

pub fn from_float(emit: &mut Emitter, operation: &Operation) -> Value {
    let value = operation.args[0];
    if emit.ty(value).scalar != F32 {
        return by_words(emit, value);
    }
    let magnitude = emit.op(Op::FAbs, &[value]);
    let limit = emit.float(operation.result.with_scalar(F32), WORD / 2.0);
    let is_long = emit.op(Op::FLe, &[limit, magnitude]);
    let any_is_long = emit.op(Op::Any, &[is_long]);
    emit.open_if(any_is_long, BranchHint::Rare, &[operation.result]);
    let long = by_words(emit, value);
    emit.yield_values(&[long]);
    emit.open_else();
    let short = emit.convert(Op::FToS, value, I32);
    let short = emit.resize(short, I64, true);
    emit.yield_values(&[short]);
    emit.close()[0]
}

/// Every step is exact, for signed and unsigned results alike.
fn by_words(emit: &mut Emitter, value: Value) -> Value {
    let value = emit.convert(Op::FConvert, value, F64);
    let (whole, scaled) = (emit.op(Op::FTrunc, &[value]), emit.op_float(Op::FMul, value, WORD.recip()));
    let high = emit.op(Op::FTrunc, &[scaled]);
    let rest = emit.op_float(Op::FMul, high, WORD);
    let low = emit.op(Op::FSub, &[whole, rest]);
    let [high, low] = [high, low].map(|word| {
        let shifted = emit.op_float(Op::FAdd, word, SHIFTER);
        emit.retype(shifted, I64)
    });
    let (high, low) = (emit.op_int(Op::Shl, high, 32), emit.op_int(Op::Sub, low, SHIFTER.to_bits() as i64));
    emit.op(Op::Add, &[high, low])
}

/// Each word becomes a double exactly, and their sum is rounded once.
pub fn to_double(emit: &mut Emitter, operation: &Operation) -> Value {
    let biased = emit.op_int(Op::Xor, operation.args[0], i64::MIN);
    let words = [emit.op_int(Op::LShr, biased, 32), emit.op_int(Op::And, biased, u32::MAX.into())];
    let units = [(1u64 << 52) as f64 * WORD, (1u64 << 52) as f64];
    let [high, low] = [0, 1].map(|at| {
        let bits = emit.op_int(Op::Or, words[at], units[at].to_bits() as i64);
        emit.retype(bits, F64)
    });
    let high = emit.op_float(Op::FSub, high, units[0] + (1u64 << 63) as f64 + units[1]);
    emit.op(Op::FAdd, &[high, low])
}
