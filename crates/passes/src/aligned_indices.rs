//! Takes apart the shifts, masks and divisions of an index whose first lane is a multiple of the lanes' span. The result
//! is a uniform part plus a part that depends on the lane alone, and is often just uniform or linear.
//!
//! ```text
//! foreach %i from 0 { udiv %i, 16; urem %i, 16; xor %i, 1 }
//!     =>    udiv %i0, 16; (urem %i0, 16) + lane; %i0 + (xor lane, 1)
//! ```

use abreast_analysis::{Shapes, Split, aligned};
use abreast_ir::{Flags, Function, InstKind, Op, Values, rewrite};

use crate::linear_indices::{first_lane, lane_steps};

pub fn run(function: &mut Function, shapes: &Shapes, width: u32) -> bool {
    let splits = aligned::splits(function, shapes, width);
    !splits.is_empty()
        && rewrite(function, |out, inst| {
            let Split { index, index_stride, other, low_bits, stride } = *splits.get(&inst)?;
            let InstKind::Op(op, _) = out.function[inst].kind else { return None };
            let (first, ty) = (first_lane(out, index), out.ty(index));
            let (high, lane_op, low) = match op {
                Op::Xor => (out.op_int(Op::And, other, !low_bits), op, out.op_int(Op::And, other, low_bits)),
                Op::Or => (other, Op::And, out.op(Op::Not, &[other])),
                Op::LShr => (other, Op::AShr, other),
                _ => (other, op, other),
            };
            let steps = lane_steps(out, ty, stride.unwrap_or(index_stride));
            let by_lane = if stride.is_some() { steps } else { out.op(lane_op, &[steps, low]) };
            let uniform = out.op(op, &[first, high]);
            Some(Values::from_slice(&[out.op_with(Op::Add, Flags::NO_WRAP, &[uniform, by_lane])]))
        })
}
