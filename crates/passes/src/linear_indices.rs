//! Makes a linear 32-bit index linear in 64 bits although it may wrap, as unsigned and shader arithmetic may. An index
//! whose lanes are at other constant distances is taken apart in the same way.
//!
//! ```text
//! element %a, (zext %i)    =>    element %a, (zext(%i0 + K) - K + lane)
//! ```
//!
//! Idle lanes below zero do no harm, but an index in the last `K` of its range would be wrong. So this is only for
//! programs whose arrays are too short for one; in others, `speculate` tests each gang.

use abreast_analysis::aligned::is_of_lane;
use abreast_analysis::{Shape, Shapes, range, short_index};
use abreast_ir::{Builder, Flags, Function, InstKind, Op, Scalar, Step, Type, Value, rewrite};

/// `K`: room for the lanes' span and for a constant that is moved out of the index.
const MARGIN: i64 = 1 << 20;
/// How deep a sum is taken apart.
const DEPTH: u32 = 6;

/// `stride * lane`
pub fn lane_steps(out: &mut Builder, ty: Type, stride: i64) -> Value {
    let (lane, steps) = (out.op(Op::LaneIndex, &[]), out.int(ty, stride));
    let lane = out.resize(lane, ty.scalar, true);
    out.op_with(Op::Mul, if stride < 0 { Flags::NO_SIGNED_WRAP } else { Flags::NO_WRAP }, &[lane, steps])
}

pub fn first_lane(out: &mut Builder, value: Value) -> Value {
    let lane = out.int(Type::I32, 0);
    out.op(Op::Extract, &[value, lane])
}

/// `base + stride * lane`, which the caller knows not to overflow.
pub fn linear(out: &mut Builder, base: Value, stride: i64) -> Value {
    let steps = lane_steps(out, out.ty(base), stride);
    out.op_with(Op::Add, Flags::NO_SIGNED_WRAP, &[base, steps])
}

pub fn run(function: &mut Function, shapes: &Shapes) -> bool {
    let mut changed = false;
    rewrite(function, |out, inst| {
        let data = &out.function[inst];
        let InstKind::Deref(deref) = &data.kind else { return None };
        let &index = data.args.get(1).filter(|_| matches!(deref.step, Step::Element | Step::Offset))?;
        let (mut short, signed) = short_index(out.function, index)?;
        let shape = shapes.get(short);
        if shape.extended_stride(Scalar::I32, signed).is_some() || is_of_lane(out.function, short) {
            return None;
        }
        span(out.function, shapes, short, DEPTH).filter(|&span| span <= MARGIN / 8)?;
        // Neighbours, such as `a[3 * i]` and `a[3 * i + 1]`, then share their base.
        let mut constant = 0;
        if let Some((Op::Add, &[rest, amount])) = out.function.as_op(short)
            && let Some(amount) = out.function.as_int(amount).filter(|it| it.abs() <= MARGIN / 4)
        {
            (short, constant) = (rest, amount);
        }
        let ([first, by_lane], margin) = (parts(out, shapes, short), if signed { 0 } else { MARGIN });
        let first = out.op_int(Op::Add, first, margin);
        let first = out.resize(first, Scalar::I64, signed);
        let wide = match shape {
            Shape::Linear { stride, .. } => linear(out, first, stride),
            _ => {
                let by_lane = out.resize(by_lane, Scalar::I64, true);
                out.op(Op::Add, &[first, by_lane])
            }
        };
        out.function[inst].args[1] = out.op_int(Op::Add, wide, constant - margin);
        changed = true;
        None
    });
    changed
}

/// How far a lane may be from the uniform one of a value's [`parts`], if it has them.
fn span(function: &Function, shapes: &Shapes, value: Value, depth: u32) -> Option<i64> {
    if let Some(stride) = shapes.get(value).stride() {
        return stride.checked_abs()?.checked_mul(u64::BITS.into());
    } else if is_of_lane(function, value) {
        let range = range(function, value);
        return range.most.max(-range.least).try_into().ok();
    }
    let (op, &[a, b]) = function.as_op(value).filter(|_| depth > 0)? else { return None };
    let of = |operand| span(function, shapes, operand, depth - 1);
    match (op, function.as_int(b)) {
        (Op::Add | Op::Sub, _) => of(a)?.checked_add(of(b)?),
        (Op::Mul, Some(factor)) => of(a)?.checked_mul(factor.abs()),
        (Op::Shl, Some(by @ 0..32)) => of(a)?.checked_mul(1 << by),
        _ => None,
    }
}

/// A value as a uniform one plus one that depends on the lane alone.
fn parts(out: &mut Builder, shapes: &Shapes, value: Value) -> [Value; 2] {
    let zero = out.int(Type::I32, 0);
    match (shapes.get(value), out.function.as_op(value)) {
        (Shape::Uniform, _) => [value, zero],
        (Shape::Linear { stride, .. }, _) => [first_lane(out, value), lane_steps(out, Type::I32, stride)],
        (_, Some((op, &[a, b]))) if !is_of_lane(out.function, value) => {
            let first = parts(out, shapes, a);
            let second = if matches!(op, Op::Add | Op::Sub) { parts(out, shapes, b) } else { [b; 2] };
            [0, 1].map(|part| out.op(op, &[first[part], second[part]]))
        }
        _ => [zero, value],
    }
}
