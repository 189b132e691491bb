//! What is known of a value's lanes: their range, their spacing, and which of a mask's are on.

use abreast_ir::{Flags, Function, InstKind, Op, Scalar, Type, Value, ValueDef};
use rustc_hash::FxHashMap;

/// How many definitions back a question is followed.
const DEPTH: u32 = 12;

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
    fn as_unsigned(self, bits: u32) -> Range {
        if self.is_natural() { self } else { Range::unsigned(bits) }
    }
}

/// The ranges found so far in one function.
#[derive(Default)]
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
        Op::Ballot => Range::unsigned(operand.lanes),
        Op::PopCount => up_to((i128::BITS - arg(0).as_unsigned(bits).most.leading_zeros()).into()),
        Op::LeadingZeros | Op::TrailingZeros => up_to(bits.into()),
        _ => return None,
    })
}

/// The `i32` below which the lanes are on, if the mask is of that form: the tail of a `foreach`, or a packed store.
pub fn prefix_length(function: &Function, mask: Value) -> Option<Value> {
    let (Op::SLt, &[lanes, limit]) = function.as_op(mask)? else { return None };
    splat_beside_lane_numbers(function, limit, lanes).filter(|_| function.ty(limit).scalar == Scalar::I32)
}

/// The integer in the first lane, if each lane holds one more than the lane before it.
pub fn first_of_run(function: &Function, value: Value) -> Option<Value> {
    let (Op::Add, &[first, lanes]) = function.as_op(value)? else { return None };
    splat_beside_lane_numbers(function, first, lanes)
}

fn splat_beside_lane_numbers(function: &Function, splat: Value, lanes: Value) -> Option<Value> {
    let (lanes, splat) = (function.as_lanes(lanes)?, &function[function.def_inst(splat)?]);
    (splat.kind == InstKind::Splat && (0..).zip(lanes).all(|(lane, bits)| bits == lane)).then(|| splat.args[0])
}

/// Offsets of the form `period * k + remainders[lane]`, in the active lanes.
pub struct Lattice {
    /// 0 for a constant.
    pub period: u64,
    pub remainders: Vec<i64>,
}

impl Lattice {
    /// The byte offsets of a gather or a scatter.
    pub fn of(function: &Function, offsets: Value, scale: u8) -> Lattice {
        let lanes = function.ty(offsets).lanes as usize;
        Lattice::find(function, offsets, lanes, DEPTH / 2).times(scale.into())
    }

    /// What the distance between any two lanes is a multiple of.
    pub fn spacing(&self) -> u64 {
        self.remainders.iter().fold(self.period, |spacing, it| gcd(spacing, it.abs_diff(self.remainders[0])))
    }

    fn find(function: &Function, value: Value, lanes: usize, depth: u32) -> Lattice {
        let unknown = Lattice { period: 1, remainders: vec![0; lanes] };
        if let Some(bits) = function.as_lanes(value) {
            let signed = bits.iter().map(|&bits| function.ty(value).scalar.signed(bits));
            return Lattice { period: 0, remainders: signed.cycle().take(lanes).collect() };
        }
        let Some(inst) = function.def_inst(value).filter(|_| depth > 0) else { return unknown };
        let args = &function[inst].args;
        let arg = |index: usize| Lattice::find(function, args[index], lanes, depth - 1);
        let constant = args.get(1).and_then(|&second| function.as_int(second));
        let lattice = match (&function[inst].kind, constant) {
            (InstKind::Splat, _) => return arg(0),
            (InstKind::Op(Op::SExt, _), _) if function.ty(args[0]).scalar == Scalar::I32 => return arg(0),
            (InstKind::Op(Op::Mul, _), Some(factor)) => arg(0).times(factor),
            (InstKind::Op(Op::Shl, _), Some(by @ 0..32)) => arg(0).times(1 << by),
            (InstKind::Op(Op::Add, _), _) => {
                let (a, b) = (arg(0), arg(1));
                let remainders = a.remainders.iter().zip(b.remainders).map(|(a, b)| a.wrapping_add(b)).collect();
                Lattice { period: gcd(a.period, b.period), remainders }
            }
            _ => return unknown,
        };
        let is_exact = |flags: Flags| flags.has(Flags::EXACT_IF_ACTIVE) || flags.has(Flags::NO_SIGNED_WRAP);
        match function[inst].kind {
            InstKind::Op(_, flags) if is_exact(flags) || function.ty(value).scalar == Scalar::I64 => lattice,
            // Of a period, only its power of two outlasts wrapping.
            _ => Lattice {
                period: 1 << lattice.period.trailing_zeros().min(function.ty(value).scalar.bits()),
                ..lattice
            },
        }
    }

    fn times(self, factor: i64) -> Lattice {
        let remainders = self.remainders.iter().map(|it| it.wrapping_mul(factor)).collect();
        Lattice { period: self.period.checked_mul(factor.unsigned_abs()).unwrap_or(1), remainders }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
