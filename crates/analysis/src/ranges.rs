//! The bounds of an integer, as far as the operations that make it show them.

use abreast_ir::{Function, InstKind, Op, Type, Value, ValueDef};
use rustc_hash::FxHashMap;

/// How many definitions back a question is followed.
const DEPTH: u32 = 12;
/// Gangs that run at once included.
const MOST_LANES: i128 = 64;

/// Bounds on every lane, active or not, read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    pub fn signed(bits: u32) -> Range {
        Range { least: -(1 << (bits - 1)), most: (1 << (bits - 1)) - 1 }
    }

    pub fn unsigned(bits: u32) -> Range {
        Range { least: 0, most: (1 << bits) - 1 }
    }

    fn around(numbers: impl IntoIterator<Item = i128>) -> Range {
        let empty = Range { least: i128::MAX, most: i128::MIN };
        numbers.into_iter().fold(empty, |range, it| Range { least: range.least.min(it), most: range.most.max(it) })
    }

    /// The range of a function that is monotonic in each of two operands.
    fn corners(a: Range, b: Range, function: impl Fn(i128, i128) -> i128) -> Range {
        Range::around([a.least, a.most].into_iter().flat_map(|a| [function(a, b.least), function(a, b.most)]))
    }

    pub fn within(self, other: Range) -> bool {
        other.least <= self.least && self.most <= other.most
    }

    pub fn is_natural(self) -> bool {
        self.least >= 0
    }

    /// The range of the same bits, read as unsigned.
    pub fn as_unsigned(self, bits: u32) -> Range {
        if self.is_natural() { self } else { Range::unsigned(bits) }
    }
}

/// The range of one value. To ask about many, keep a [`Ranges`].
pub fn range(function: &Function, value: Value) -> Range {
    Ranges::default().of(function, value)
}

/// The ranges found so far in one function.
#[derive(Clone, Default)]
pub struct Ranges(FxHashMap<Value, Range>);

impl Ranges {
    pub fn of(&mut self, function: &Function, value: Value) -> Range {
        self.find(function, value, DEPTH)
    }

    pub fn declare(&mut self, value: Value, range: Range) {
        self.0.insert(value, range);
    }

    fn find(&mut self, function: &Function, value: Value, depth: u32) -> Range {
        let scalar = function.ty(value).scalar;
        let whole = Range::signed(scalar.bits());
        if let Some(&range) = self.0.get(&value) {
            return range;
        }
        if depth == 0 || !scalar.is_int() {
            return whole;
        }
        let range = match function.def(value) {
            ValueDef::Constant(bits) => Some(Range::around([scalar.signed(*bits).into()])),
            ValueDef::Lanes(lanes) => Some(Range::around(lanes.iter().map(|&bits| scalar.signed(bits).into()))),
            ValueDef::Result(inst) => {
                let args = &function[*inst].args;
                let mut arg = |index: usize| self.find(function, args[index], depth - 1);
                match function[*inst].kind {
                    InstKind::Splat => Some(arg(0)),
                    InstKind::Op(Op::LaneIndex, _) => Some(Range { least: 0, most: MOST_LANES - 1 }),
                    InstKind::Op(op, _) => args.first().and_then(|&first| of_op(op, function.ty(first), arg)),
                    _ => None,
                }
            }
            _ => None,
        };
        let range = range.filter(|range| range.within(whole)).unwrap_or(whole);
        self.declare(value, range);
        range
    }
}

/// The range of an operation's result if it does not wrap.
fn of_op(op: Op, operand: Type, mut arg: impl FnMut(usize) -> Range) -> Option<Range> {
    let bits = operand.scalar.bits();
    let shift = |by: Range| Some(by).filter(|by| by.is_natural() && by.most < i128::from(bits.min(63)));
    let divisor = |by: Range| Some(by).filter(|by| by.least > 0);
    let up_to = |most| Range { least: 0, most };
    Some(match op {
        Op::SExt | Op::Trunc => arg(0),
        Op::ZExt => arg(0).as_unsigned(bits),
        Op::Add => Range::corners(arg(0), arg(1), |a, b| a + b),
        Op::Sub => Range::corners(arg(0), arg(1), |a, b| a - b),
        Op::Mul => Range::corners(arg(0), arg(1), |a, b| a * b),
        Op::SMin => Range::corners(arg(0), arg(1), i128::min),
        Op::SMax => Range::corners(arg(0), arg(1), i128::max),
        Op::UMin => Range::corners(arg(0).as_unsigned(bits), arg(1).as_unsigned(bits), i128::min),
        Op::UMax => Range::corners(arg(0).as_unsigned(bits), arg(1).as_unsigned(bits), i128::max),
        Op::Shl => Range::corners(arg(0), shift(arg(1))?, |a, by| a << by),
        Op::AShr => Range::corners(arg(0), shift(arg(1))?, |a, by| a >> by),
        Op::LShr => Range::corners(arg(0).as_unsigned(bits), shift(arg(1))?, |a, by| a >> by),
        Op::SDiv => Range::corners(arg(0), divisor(arg(1))?, |a, by| a / by),
        Op::UDiv => Range::corners(arg(0).as_unsigned(bits), divisor(arg(1))?, |a, by| a / by),
        Op::URem => up_to(divisor(arg(1))?.most - 1),
        Op::SRem => {
            let most = divisor(arg(1))?.most - 1;
            Range { least: if arg(0).is_natural() { 0 } else { -most }, most }
        }
        Op::Abs => up_to(arg(0).most.max(-arg(0).least)),
        Op::And => up_to(arg(0).as_unsigned(bits).most.min(arg(1).as_unsigned(bits).most)),
        Op::Or | Op::Xor => {
            let most = arg(0).as_unsigned(bits).most | arg(1).as_unsigned(bits).most;
            Range::unsigned(i128::BITS - most.leading_zeros())
        }
        Op::Select => Range::around([arg(1), arg(2)].into_iter().flat_map(|arm| [arm.least, arm.most])),
        // Lane form does not show the width.
        Op::Ballot if operand.is_vector() => Range::unsigned(operand.lanes),
        Op::PopCount => up_to((i128::BITS - arg(0).as_unsigned(bits).most.leading_zeros()).into()),
        Op::LeadingZeros | Op::TrailingZeros => up_to(bits.into()),
        _ => return None,
    })
}
