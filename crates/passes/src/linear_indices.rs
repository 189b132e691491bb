//! Makes a linear 32-bit index linear in 64 bits although it may wrap, as unsigned and shader arithmetic may.
//!
//! ```text
//! element %a, (zext %i)    =>    element %a, (zext(%i0 + K) - K + lane)
//! ```
//!
//! Idle lanes below zero do no harm, but an index in the last `K` of its range would be wrong. So this is only for
//! programs whose arrays are too short for one; in others, `speculate` tests each gang.

use abreast_ir::{Builder, Flags, Function, InstKind, Op, Scalar, Step, Type, Value, rewrite};

use abreast_analysis::{Shape, Shapes, short_index};

/// `K`: room for the lanes' span and for a constant that is moved out of the index.
const MARGIN: i64 = 1 << 20;

/// `base + stride * lane`, which the caller knows not to overflow.
pub fn linear(out: &mut Builder, base: Value, stride: i64) -> Value {
    let ty = out.ty(base);
    let (lane, stride) = (out.op(Op::LaneIndex, &[]), out.int(ty, stride));
    let lane = out.resize(lane, ty.scalar, true);
    let steps = out.op_with(Op::Mul, Flags::NO_SIGNED_WRAP, &[lane, stride]);
    out.op_with(Op::Add, Flags::NO_SIGNED_WRAP, &[base, steps])
}

pub fn run(function: &mut Function, shapes: &Shapes) -> bool {
    let mut changed = false;
    rewrite(function, |out, inst| {
        let data = &out.function[inst];
        let InstKind::Deref(deref) = &data.kind else { return None };
        let &index = data.args.get(1).filter(|_| matches!(deref.step, Step::Element | Step::Offset))?;
        let (mut short, signed) = short_index(out.function, index)?;
        let shape @ Shape::Linear { stride, .. } = shapes.get(short) else { return None };
        if shape.extended_stride(Scalar::I32, signed).is_some() || stride.abs() > MARGIN / 512 {
            return None;
        }
        // Neighbours, such as `a[3 * i]` and `a[3 * i + 1]`, then share their base.
        let mut constant = 0;
        if let Some((Op::Add, &[rest, amount])) = out.function.as_op(short)
            && let Some(amount) = out.function.as_int(amount).filter(|it| it.abs() <= MARGIN / 4)
        {
            (short, constant) = (rest, amount);
        }
        let lane = out.int(Type::I32, 0);
        let (first, margin) = (out.op(Op::Extract, &[short, lane]), if signed { 0 } else { MARGIN });
        let first = out.op_int(Op::Add, first, margin);
        let first = out.resize(first, Scalar::I64, signed);
        let wide = linear(out, first, stride);
        out.function[inst].args[1] = out.op_int(Op::Add, wide, constant - margin);
        changed = true;
        None
    });
    changed
}
