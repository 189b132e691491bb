//! Builds the scalar tests under which values are linear or constant, and what stands for those values behind them.

use abreast_ir::{Builder, Flags, InstKind, Op, Scalar, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::{Bounds, End};
use crate::linear_indices::{first_lane, linear};
use abreast_analysis::aligned::is_of_lane;
use abreast_analysis::{Derivation, Guarded, Pattern, short_index, without_constant};

/// The greatest constant that is taken out of an index. Greater ones may be meant to wrap it.
const MOST_OFFSET: u64 = 1 << 12;

/// The guards at one point of a function.
pub(super) struct Guards<'a> {
    pub guarded: Guarded<'a>,
    decided: FxHashSet<(Value, bool)>,
    /// The values that stand for others while all of `tests` hold.
    pub stand_ins: FxHashMap<Value, Value>,
    /// The same for the tests' own use: they run where the originals might not have, so overflow cannot be ruled out.
    tested: FxHashMap<Value, Value>,
    is_testing: bool,
    pub tests: Vec<Value>,
    bounds: Bounds,
    /// The first lanes of values in 64 bits, by whether they are read as signed.
    first_lanes: FxHashMap<(Value, bool), Value>,
}

impl<'a> Guards<'a> {
    pub fn new(guarded: Guarded<'a>) -> Guards<'a> {
        let (decided, stand_ins, tested, tests, bounds, first_lanes) = Default::default();
        Guards { guarded, decided, stand_ins, tested, is_testing: false, tests, bounds, first_lanes }
    }

    /// Whether all the guards hold.
    pub fn conjunction(&self, out: &mut Builder) -> Value {
        let (always, bounds) = (out.bool(true), self.bounds.build(out));
        bounds.iter().chain(&self.tests).fold(always, |all, &test| out.op(Op::And, &[all, test]))
    }

    /// Adds the guards for a condition that [`Guarded::can_decide`].
    pub fn decide(&mut self, out: &mut Builder, condition: Value, wanted: bool) {
        if !self.decided.insert((condition, wanted)) {
            return;
        }
        let operation = out.function.as_op(condition).map(|(op, args)| (op, Values::from_slice(args)));
        match operation.as_ref().map(|(op, args)| (*op, &args[..])) {
            _ if self.guarded.stride(out.function, condition) == Some(0) => {
                let uniform = self.build_for_test(out, condition);
                self.require(out, uniform, wanted);
            }
            Some((Op::Not | Op::And | Op::Or, operands)) => {
                operands.iter().for_each(|&it| self.decide(out, it, wanted ^ (operands.len() == 1)));
            }
            Some((op, &[a, b])) => self.compare(out, op, a, b, wanted),
            _ => unreachable!("the condition can be decided"),
        }
        let constant = out.bool(wanted);
        self.stand_ins.insert(condition, constant);
    }

    fn pattern(&mut self, out: &Builder, value: Value) -> Pattern {
        self.guarded.pattern(out.function, value).unwrap_or(Pattern::UNIFORM)
    }

    fn require(&mut self, out: &mut Builder, test: Value, holds: bool) {
        self.tests.push(if holds { test } else { out.op(Op::Not, &[test]) });
    }

    /// The least and the greatest of a value's lanes, in 64 bits, with a test that they do not wrap.
    fn range(&mut self, out: &mut Builder, value: Value, signed: bool) -> [Value; 2] {
        if out.ty(value) != Type::I64 {
            return self.short_range(out, value, signed, true).map(|end| end.build(out));
        }
        let (pattern, built) = (self.pattern(out, value), self.build_for_test(out, value));
        let first = first_lane(out, built);
        let ends = pattern.bounds(self.guarded.lanes).map(|offset| out.op_int(Op::Add, first, offset));
        self.tests.extend((pattern != Pattern::UNIFORM).then(|| out.op(if signed { Op::SLt } else { Op::ULt }, &ends)));
        ends
    }

    /// The same for a value of fewer bits. Values that differ by constants get the same base. A caller that bounds the end
    /// which the lanes move toward needs no `test` of it.
    fn short_range(&mut self, out: &mut Builder, value: Value, signed: bool, test: bool) -> [End; 2] {
        let (pattern, built, scalar) =
            (self.pattern(out, value), self.build_for_test(out, value), out.ty(value).scalar);
        if let Some(bits) = out.function.as_bits(built) {
            return [End::constant(if signed { scalar.signed(bits) } else { bits as i64 }); 2];
        }
        let (rest, offset) = match without_constant(out.function, Op::Add, built) {
            (rest, offset) if pattern != Pattern::UNIFORM && offset.unsigned_abs() <= MOST_OFFSET => (rest, offset),
            _ => (built, 0),
        };
        let base = *self.first_lanes.entry((rest, signed)).or_insert_with(|| {
            let first = first_lane(out, rest);
            out.resize(first, Scalar::I64, signed)
        });
        let [least, most] = pattern.bounds(self.guarded.lanes).map(|it| End { base: Some(base), offset: offset + it });
        let lowest = if signed { -(scalar.sign_bit() as i64) } else { 0 };
        if least.offset < 0 && (test || pattern.stride().is_none_or(|it| it >= 0)) {
            self.bounds.require_at_most(End::constant(lowest), least);
        }
        if most.offset > 0 && (test || pattern.stride().is_none_or(|it| it <= 0)) {
            self.bounds.require_at_most(most, End::constant(lowest + scalar.all_ones() as i64));
        }
        [least, most]
    }

    fn compare(&mut self, out: &mut Builder, op: Op, a: Value, b: Value, wanted: bool) {
        let signed = matches!(op, Op::SLt | Op::SLe);
        let is_equality = matches!(op, Op::Eq | Op::Ne);
        if out.ty(a) != Type::I64 && !is_equality {
            let [lesser, greater] = if wanted { [a, b] } else { [b, a] };
            let [rises, falls] = [(lesser, 1), (greater, -1)]
                .map(|(value, way)| self.guarded.stride(out.function, value).is_some_and(|it| it.signum() == way));
            let ([_, most], [least, _]) =
                (self.short_range(out, lesser, signed, !rises), self.short_range(out, greater, signed, !falls));
            let is_strict = matches!(op, Op::SLt | Op::ULt) == wanted;
            return self.bounds.require_at_most(most.plus(is_strict.into()), least);
        }
        let [[a_least, a_most], [b_least, b_most]] = [a, b].map(|value| self.range(out, value, signed));
        let op = if is_equality { Op::ULt } else { op };
        let test = if is_equality {
            let (below, above) = (out.op(op, &[a_most, b_least]), out.op(op, &[b_most, a_least]));
            out.op(Op::Or, &[below, above])
        } else {
            out.op(op, &if wanted { [a_most, b_least] } else { [a_least, b_most] })
        };
        self.require(out, test, wanted || is_equality);
    }

    /// The stand-in for a value that has a [`Guarded::pattern`].
    pub fn build(&mut self, out: &mut Builder, value: Value) -> Value {
        if let Some(&stand_in) = self.built().get(&value) {
            return stand_in;
        }
        let (Some(inst), Some(derivation)) = (out.function.def_inst(value), self.guarded.derivation(value)) else {
            return value;
        };
        let (kind, args, ty) = (out.function[inst].kind.clone(), out.function[inst].args.clone(), out.ty(value));
        let stand_in = match derivation {
            _ if is_of_lane(out.function, value) => repeated(out, value),
            Derivation::Operands => {
                let mut operands: Values = args.iter().take(1).map(|&arg| self.build(out, arg)).collect();
                let is_deref = matches!(kind, InstKind::Deref(_));
                for &arg in args.iter().skip(1) {
                    operands.push(if is_deref { self.build_index(out, arg) } else { self.build(out, arg) });
                }

                let kind = match kind {
                    InstKind::Op(op, flags) if self.is_testing => InstKind::Op(op, flags.without_promises()),
                    kind => kind,
                };
                out.value(kind, &operands, ty)
            }
            Derivation::Unclamped { operand, op, holds } => {
                self.compare(out, op, args[operand], args[1 - operand], holds);
                self.build(out, args[operand])
            }
            Derivation::Chosen(operand) => {
                self.decide(out, args[0], operand == 1);
                self.build(out, args[operand])
            }
            Derivation::Extended { signed } => {
                let extended = self.extended(out, args[0], signed);
                out.resize(extended, ty.scalar, signed)
            }
            Derivation::Divided { signed } => self.divided(out, value, signed),
            Derivation::Spread { signed, divisor, remainder } => {
                let (op, [dividend, _]) = self.division(out, value);
                let [least, _] = self.range(out, dividend, signed);
                let (first, zero) = (out.resize(least, ty.scalar, signed), out.int(ty, 0));
                self.tests.extend(signed.then(|| out.op(Op::SLe, &[zero, first])));
                let left = out.op_int(Op::URem, first, divisor);
                self.tests.extend(remainder.map(|remainder| out.op_int(Op::Eq, left, remainder)));
                let base = match remainder {
                    _ if !is_remainder(op) => out.op_int(Op::UDiv, first, divisor),
                    Some(remainder) => out.int(ty, remainder),
                    None => left,
                };
                self.offset_from(out, base, value)
            }
            Derivation::Flipped(operand) => {
                let [index, bits] = [operand, 1 - operand].map(|at| self.build_for_test(out, args[at]));
                let first = first_lane(out, index);
                let either = out.op(Op::Or, &[first, bits]);
                let low_bits = out.op_int(Op::And, either, (self.guarded.lanes - 1).into());
                self.tests.push(out.op_int(Op::Eq, low_bits, 0));
                let flipped = out.op(Op::Xor, &[first, bits]);
                linear(out, flipped, 1)
            }
        };
        self.built().insert(value, stand_in);
        stand_in
    }

    fn built(&mut self) -> &mut FxHashMap<Value, Value> {
        if self.is_testing { &mut self.tested } else { &mut self.stand_ins }
    }

    fn build_for_test(&mut self, out: &mut Builder, value: Value) -> Value {
        let was_testing = std::mem::replace(&mut self.is_testing, true);
        let built = self.build(out, value);
        self.is_testing = was_testing;
        built
    }

    fn extended(&mut self, out: &mut Builder, value: Value, signed: bool) -> Value {
        let [least, _] = self.range(out, value, signed);
        let below = self.pattern(out, value).bounds(self.guarded.lanes)[0];
        let first = out.op_int(Op::Sub, least, below);
        self.offset_from(out, first, value)
    }

    /// `base` in the first lane, and in the others as far from that as `value` is. Nothing overflows.
    fn offset_from(&mut self, out: &mut Builder, base: Value, value: Value) -> Value {
        match self.pattern(out, value) {
            Pattern::UNIFORM => base,
            Pattern::Linear(stride) => linear(out, base, stride),
            Pattern::Irregular(_) => {
                let offsets = self.offsets(out, value);
                let offsets = out.resize(offsets, out.ty(base).scalar, true);
                out.op_with(Op::Add, Flags::NO_SIGNED_WRAP, &[base, offsets])
            }
        }
    }

    /// A value's pattern, made from the lane's number alone. Each bit of that adds its part, or failing that, each lane.
    fn offsets(&mut self, out: &mut Builder, value: Value) -> Value {
        let (pattern, lanes) = (self.pattern(out, value), self.guarded.lanes);
        let bits = || (0..lanes.ilog2()).map(|bit| 1 << bit);
        let is_sum = (0..lanes).all(|lane| pattern.at(lane) == bits().map(|bit| pattern.at(lane & bit)).sum());
        let (lane, mut offsets) = (out.op(Op::LaneIndex, &[]), out.int(Type::I32, 0));
        for at in if is_sum { bits().collect() } else { Vec::from_iter(1..lanes) } {
            let (flag, step) = match is_sum {
                true => (out.op_int(Op::LShr, lane, at.ilog2().into()), pattern.at(at)),
                false => (out.op_int(Op::Add, lane, (64 - at).into()), pattern.at(at) - pattern.at(at - 1)),
            };
            let flag = if is_sum { out.op_int(Op::And, flag, 1) } else { out.op_int(Op::LShr, flag, 6) };
            let part = out.op_int(Op::Mul, flag, step);
            offsets = out.op(Op::Add, &[offsets, part]);
        }
        offsets
    }

    fn build_index(&mut self, out: &mut Builder, index: Value) -> Value {
        match short_index(out.function, index) {
            Some((short, signed))
                if self.guarded.short_arrays || signed && self.guarded.is_exact(out.function, short) =>
            {
                let built = self.build(out, short);
                out.resize(built, Scalar::I64, signed)
            }
            Some((short, signed)) if short == index => self.extended(out, short, signed),
            _ => self.build(out, index),
        }
    }

    /// The operation that gives a quotient or a remainder, with its varying operand first.
    fn division(&mut self, out: &Builder, result: Value) -> (Op, [Value; 2]) {
        let Some((op, &[a, b])) = out.function.as_op(result) else { unreachable!("it has been planned as one") };
        (op, if self.pattern(out, a) == Pattern::UNIFORM { [b, a] } else { [a, b] })
    }

    fn divided(&mut self, out: &mut Builder, result: Value, signed: bool) -> Value {
        let ((op, args), ty) = (self.division(out, result), out.ty(result));
        let second = self.build_for_test(out, args[1]);
        let one = out.int(ty, 1);
        let divisor = match op {
            Op::And => {
                let divisor = out.op(Op::Add, &[second, one]);
                let shared = out.op(Op::And, &[divisor, second]);
                self.tests.push(out.op_int(Op::Eq, shared, 0));
                divisor
            }
            Op::LShr | Op::AShr => {
                let by = out.op_int(Op::UMin, second, (ty.scalar.bits() - 1).into());
                out.op(Op::Shl, &[one, by])
            }
            _ => second,
        };
        let [least, most] = self.range(out, args[0], signed);
        let (first, span) = (out.resize(least, ty.scalar, signed), out.op(Op::Sub, &[most, least]));
        let (span, zero) = (out.resize(span, ty.scalar, signed), out.int(ty, 0));
        // Between these bounds signed and unsigned division agree, and neither traps.
        let (is_natural, is_long) = (out.op(Op::SLe, &[zero, first]), out.op(Op::SLt, &[span, divisor]));
        let divisor = out.op(Op::SMax, &[divisor, one]);
        let (quotient, remainder) = match op {
            Op::And => (zero, out.op(Op::And, &[first, second])),
            Op::LShr | Op::AShr => {
                let low_bits = out.op(Op::Sub, &[divisor, one]);
                (out.op(Op::LShr, &[first, second]), out.op(Op::And, &[first, low_bits]))
            }
            _ => (out.op(Op::UDiv, &[first, divisor]), out.op(Op::URem, &[first, divisor])),
        };
        let room = out.op(Op::Sub, &[divisor, span]);
        let fits = out.op(Op::ULt, &[remainder, room]);
        self.tests.extend([is_natural, is_long, fits]);
        self.offset_from(out, if is_remainder(op) { remainder } else { quotient }, result)
    }
}

/// A copy of all that makes a value.
fn repeated(out: &mut Builder, value: Value) -> Value {
    let Some(data) = out.function.def_inst(value).map(|inst| out.function[inst].clone()) else { return value };
    let args: Values = data.args.iter().map(|&arg| repeated(out, arg)).collect();
    out.value(data.kind, &args, out.ty(value))
}

fn is_remainder(op: Op) -> bool {
    matches!(op, Op::SRem | Op::URem | Op::And)
}
