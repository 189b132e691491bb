//! Bounds on the difference between neighbouring lanes: `min(i, n)` rises by 0 or 1, and `lane % 4` by 1 in runs of 4.

use std::ops::RangeInclusive;

use abreast_ir::{Flags, Function, InstKind, Op, Value};

use crate::Shapes;

const DEPTH: u32 = 8;

/// How much a signed integer may rise from one lane to the next, within each aligned run of `length` lanes. An answer
/// of exactly 1 follows only arithmetic on the lane's number, and so holds in idle lanes too.
pub fn steps(function: &Function, shapes: &Shapes, value: Value, length: u32) -> Option<RangeInclusive<i64>> {
    find(function, shapes, value, length.into(), DEPTH).map(|(least, most)| least..=most)
}

fn find(function: &Function, shapes: &Shapes, value: Value, length: i64, depth: u32) -> Option<(i64, i64)> {
    if let Some(stride) = shapes.get(value).extended_stride(function.ty(value).scalar, true) {
        return Some((stride, stride));
    }
    let data = &function[function.def_inst(value).filter(|_| depth > 0)?];
    let InstKind::Op(op, flags) = data.kind else { return None };
    let of = |operand: usize| find(function, shapes, data.args[operand], length, depth - 1);
    let of_lane = matches!(function.as_op(*data.args.first()?), Some((Op::LaneIndex, _)));
    let is_exact = flags.has(Flags::NO_SIGNED_WRAP);
    match (op, data.args.get(1).and_then(|&second| function.as_int(second))) {
        (Op::And, Some(bits)) if of_lane && bits & (length - 1) == length - 1 => Some((1, 1)),
        (Op::LShr | Op::AShr, Some(by @ 0..31)) if of_lane && 1 << by >= length => Some((0, 0)),
        (Op::SRem, Some(by @ 1..)) if of_lane && by % length == 0 => Some((1, 1)),
        (Op::SDiv, Some(by @ 1..)) if of_lane && by % length == 0 => Some((0, 0)),
        (Op::Add, _) if is_exact => of(0).zip(of(1)).and_then(|(a, b)| a.0.checked_add(b.0).zip(a.1.checked_add(b.1))),
        (Op::Sub, _) if is_exact => of(0).zip(of(1)).and_then(|(a, b)| a.0.checked_sub(b.1).zip(a.1.checked_sub(b.0))),
        (Op::SMin | Op::SMax, _) => of(0).zip(of(1)).map(|(a, b)| (a.0.min(b.0).min(0), a.1.max(b.1).max(0))),
        (Op::AShr | Op::SDiv, Some(1..)) => of(0).map(|(least, most)| (least.min(0), most.max(0))),
        (Op::SExt, _) => of(0),
        _ if op.row().is_pure() && !op.row().may_trap && !op.row().reads_other_lanes() => {
            (0..data.args.len()).all(|operand| of(operand) == Some((0, 0))).then_some((0, 0))
        }
        _ => None,
    }
}
