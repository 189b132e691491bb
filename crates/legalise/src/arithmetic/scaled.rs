//! A small integer over a constant, as in `byte / 255.0`: two products give the same quotient, if they do for every such integer.

use abreast_analysis::Range;
use abreast_ir::{Op, Value};

use crate::emit::{Emitter, Operation};

/// Each is tried.
const MOST_DIVIDENDS: i128 = 1 << 16;

/// The reciprocal of the divisor, and what rounding it has lost.
pub fn reciprocal(emit: &mut Emitter, operation: &Operation) -> Option<[f32; 2]> {
    let divisor = f32::from_bits(emit.function.as_bits(operation.args[1])? as u32);
    let (op @ (Op::SToF | Op::UToF), &[int]) = emit.function.as_op(operation.args[0])? else { return None };
    let (range, bits) = (emit.range(int), emit.ty(int).scalar.bits());
    let Range { least, most } = if op == Op::UToF { range.as_unsigned(bits) } else { range };
    let high = 1.0 / divisor;
    let low = (1.0 / f64::from(divisor) - f64::from(high)) as f32;
    let is_exact = |x: f32| x.mul_add(high, x * low).to_bits() == (x / divisor).to_bits();
    let is_short = most - least < MOST_DIVIDENDS && low.is_normal();
    (is_short && (least..=most).all(|x| is_exact(x as f32))).then_some([high, low])
}

pub fn by_products(emit: &mut Emitter, operation: &Operation) -> Value {
    let [high, low] = reciprocal(emit, operation).expect("the table has asked");
    let (high, rest) =
        (emit.float(operation.result, high.into()), emit.op_float(Op::FMul, operation.args[0], low.into()));
    emit.op(Op::Fma, &[operation.args[0], high, rest])
}
