//! The bounds of an integer, as far as the operations that make it show them.

use std::ops::RangeInclusive;

use abreast_ir::{Function, Op, Scalar, Value};

const DEPTH: u32 = 6;

/// The signed values that `value` may have in any lane, active or not.
pub fn range(function: &Function, value: Value) -> RangeInclusive<i64> {
    let (least, most) = bounds(function, value, DEPTH);
    least as i64..=most as i64
}

fn bounds(function: &Function, value: Value, depth: u32) -> (i128, i128) {
    let half = i128::from(function.ty(value).scalar.sign_bit());
    let fits = |&(least, most): &(i128, i128)| -half <= least && least <= most && most < half;
    from_operands(function, value, depth).filter(fits).unwrap_or((-half, half - 1))
}

fn from_operands(function: &Function, value: Value, depth: u32) -> Option<(i128, i128)> {
    if let Some(constant) = function.as_int(value) {
        return Some((constant.into(), constant.into()));
    }
    let (op, args) = function.as_op(value).filter(|_| depth > 0)?;
    let of = |index: usize| bounds(function, args[index], depth - 1);
    let natural = |index: usize| Some(of(index)).filter(|&(least, _)| least >= 0);
    let amount = args.get(1).and_then(|&second| function.as_int(second)).map(i128::from).filter(|&it| it > 0);
    let unsigned = |scalar: Scalar| natural(0).unwrap_or((0, scalar.all_ones().into()));
    let scalar = function.ty(*args.first()?).scalar;
    let each = |(a, b): (i128, i128), (c, d), combine: fn(i128, i128) -> i128| (combine(a, c), combine(b, d));
    Some(match op {
        Op::SExt | Op::Trunc => of(0),
        Op::ZExt => unsigned(scalar),
        Op::Add => each(of(0), of(1), |a, b| a + b),
        Op::SMin => each(of(0), of(1), i128::min),
        Op::SMax => each(of(0), of(1), i128::max),
        Op::Mul => each(of(0), (amount?, amount?), |a, b| a * b),
        Op::Shl => each(of(0), (amount.filter(|&by| by < 32)?, amount?), |a, by| a << by),
        Op::AShr => each(of(0), (amount.filter(|&by| by < 64)?, amount?), |a, by| a >> by),
        Op::LShr => each(unsigned(scalar), (amount.filter(|&by| by < 64)?, amount?), |a, by| a >> by),
        Op::And | Op::UMin => (0, [natural(0), natural(1)].into_iter().flatten().map(|(_, most)| most).min()?),
        Op::URem => (0, amount? - 1),
        Op::SRem => (natural(0).map_or(1 - amount?, |_| 0), amount? - 1),
        Op::Select => {
            let (a, b) = (of(1), of(2));
            (a.0.min(b.0), a.1.max(b.1))
        }
        _ => return None,
    })
}
