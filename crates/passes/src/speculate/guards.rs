//! Values that are linear or constant in most gangs, and the scalar tests under which they are.

use abreast_ir::{Builder, Flags, Function, InstKind, Op, Scalar, Step, Type, Value, Values};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::linear_indices::{linear, short_index};
use abreast_analysis::Shapes;

/// How far into an expression to look.
const DEPTH: u32 = 24;

/// How a varying value becomes linear or uniform.
#[derive(Clone, Copy)]
enum Way {
    /// It is already, or is once its operands are.
    Operands,
    /// It is this operand, while that stays on the right side of the other, uniform one.
    Unclamped { operand: usize, op: Op, holds: bool },
    /// A select of this operand.
    Chosen(usize),
    /// An extension of what does not wrap.
    Extended { signed: bool },
    /// A quotient or a remainder, of lanes that are all between the same multiples of the divisor.
    Divided { signed: bool },
}

/// Decides what can be hoped for at one point of a function, and builds the guards there.
pub(super) struct Guards<'a> {
    shapes: &'a Shapes,
    /// What is defined after that point, and so must be computed again.
    later: EntitySet<Value>,
    lanes: u32,
    short_arrays: bool,
    plans: FxHashMap<Value, Option<(i64, Way)>>,
    /// Conditions share operands, so each is looked at once.
    decidable: FxHashMap<(Value, bool), bool>,
    decided: FxHashSet<(Value, bool)>,
    /// The values that stand for others while all of `tests` hold.
    pub hoped: FxHashMap<Value, Value>,
    /// The same for the tests' own use: they run where the originals might not have, so overflow cannot be ruled out.
    tested: FxHashMap<Value, Value>,
    is_testing: bool,
    depth: u32,
    pub tests: Vec<Value>,
}

impl<'a> Guards<'a> {
    pub fn new(shapes: &'a Shapes, later: EntitySet<Value>, lanes: u32, short_arrays: bool) -> Guards<'a> {
        let (plans, decidable, decided, hoped, tested) = Default::default();
        Guards {
            shapes,
            later,
            lanes,
            short_arrays,
            plans,
            decidable,
            decided,
            hoped,
            tested,
            is_testing: false,
            depth: 0,
            tests: Vec::new(),
        }
    }

    /// The stride that a value has under guards; 0 for uniform.
    pub fn stride(&mut self, function: &Function, value: Value) -> Option<i64> {
        if !self.plans.contains_key(&value) {
            self.depth += 1;
            let plan = (self.depth < DEPTH).then(|| self.plan(function, value)).flatten();
            self.depth -= 1;
            let fits = |&(stride, _): &(i64, Way)| {
                let span = stride.unsigned_abs().saturating_mul(self.lanes.into());
                stride == 0 || span < function.ty(value).scalar.sign_bit().min(1 << 24)
            };
            let plan = plan.filter(fits);
            self.plans.insert(value, plan);
        }
        self.plans[&value].map(|(stride, _)| stride)
    }

    fn plan(&mut self, function: &Function, value: Value) -> Option<(i64, Way)> {
        let actual = self.shapes.get(value).stride();
        if actual.is_some() && !self.later.contains(value) {
            return Some((actual?, Way::Operands));
        }
        let data = &function[function.def_inst(value)?];
        let (op, args) = match &data.kind {
            InstKind::Op(op, _) if op.row().is_pure() => (*op, &data.args[..]),
            InstKind::Deref(deref) if data.kind.is_pure() => {
                let mut stride = data.args.first().map_or(Some(0), |&parent| self.stride(function, parent))?;
                if matches!(deref.step, Step::Element | Step::Offset) {
                    // Only whether it is zero matters for an address.
                    stride |= i64::from(self.index_stride(function, data.args[1])? != 0);
                }
                return Some((stride, Way::Operands));
            }
            _ => return None,
        };
        let strides: Vec<Option<i64>> = args.iter().map(|&arg| self.stride(function, arg)).collect();
        let constant = args.get(1).and_then(|&second| function.as_int(second));
        let lanes = i64::from(self.lanes);
        let is_long = |stride: i64, period: Option<i64>| stride > 0 && period.is_none_or(|it| it >= 4 * stride * lanes);
        let power_of_two = |bits: i64| Some(bits).filter(|&it| it > 0 && it.count_ones() == 1).or(Some(0));
        Some(match (op, &strides[..]) {
            (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, &[Some(stride), Some(0)]) if is_long(stride, constant) => {
                let remainder = matches!(op, Op::SRem | Op::URem);
                (stride * i64::from(remainder), Way::Divided { signed: matches!(op, Op::SDiv | Op::SRem) })
            }
            _ if op.row().may_trap && constant.is_none_or(|by| by <= 0) => return None,
            _ if actual.is_some() && strides.iter().all(Option::is_some) => (actual?, Way::Operands),
            _ if op.row().reads_other_lanes() => return None,
            _ if strides.iter().all(|&it| it == Some(0)) => (0, Way::Operands),
            (Op::Add | Op::PtrAdd, &[a, b]) => (a? + b?, Way::Operands),
            (Op::Sub, &[a, b]) => (a? - b?, Way::Operands),
            (Op::Mul, &[a, _]) => (a?.checked_mul(constant?)?, Way::Operands),
            (Op::Shl, &[a, _]) => (a? << constant.filter(|by| (0..24).contains(by))?, Way::Operands),
            (Op::Trunc, &[a]) => (a?, Way::Operands),
            (Op::SExt | Op::ZExt, &[a]) => (a?, Way::Extended { signed: op == Op::SExt }),
            (Op::And, &[Some(stride), _]) if is_long(stride, power_of_two(constant?.wrapping_add(1))) => {
                (stride, Way::Divided { signed: false })
            }
            (Op::LShr | Op::AShr, &[Some(stride), _])
                if is_long(stride, Some(1 << constant.filter(|by| (0..31).contains(by))?)) =>
            {
                (0, Way::Divided { signed: op == Op::AShr })
            }
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[Some(a), Some(b)]) if a == 0 || b == 0 => {
                let is_min = matches!(op, Op::SMin | Op::UMin);
                let signed = matches!(op, Op::SMin | Op::SMax);
                let op = [[Op::ULt, Op::ULe], [Op::SLt, Op::SLe]][usize::from(signed)][usize::from(is_min)];
                (a + b, Way::Unclamped { operand: usize::from(a == 0), op, holds: is_min })
            }
            (Op::Select, &[Some(0), a, b]) if a == b => (a?, Way::Operands),
            (Op::Select, &[None, a, b]) => {
                let operand = if a.is_some_and(|a| a > b.unwrap_or(0)) { 1 } else { 2 };
                let stride = strides[operand].filter(|&it| it > 0)?;
                self.can_decide(function, args[0], operand == 1).then_some((stride, Way::Chosen(operand)))?
            }
            _ => return None,
        })
    }

    fn index_stride(&mut self, function: &Function, index: Value) -> Option<i64> {
        let short = short_index(function, index).filter(|_| self.short_arrays);
        self.stride(function, short.map_or(index, |(value, _)| value))
    }

    /// Whether guards can make a condition `wanted` in every lane.
    pub fn can_decide(&mut self, function: &Function, condition: Value, wanted: bool) -> bool {
        if let Some(&known) = self.decidable.get(&(condition, wanted)) {
            return known;
        }
        let answer = self.finds_decision(function, condition, wanted);
        self.decidable.insert((condition, wanted), answer);
        answer
    }

    fn finds_decision(&mut self, function: &Function, condition: Value, wanted: bool) -> bool {
        match function.as_op(condition) {
            _ if self.stride(function, condition) == Some(0) => true,
            Some((Op::Not, &[inverse])) => self.can_decide(function, inverse, !wanted),
            Some((op @ (Op::And | Op::Or), &[a, b])) => {
                (op == Op::And) == wanted
                    && self.can_decide(function, a, wanted)
                    && self.can_decide(function, b, wanted)
            }
            // A test of the lane's own number is meant to part the lanes.
            Some((_, args)) if args.iter().any(|&it| matches!(function.as_op(it), Some((Op::LaneIndex, _)))) => false,
            Some((op @ (Op::Eq | Op::Ne), _)) if (op == Op::Eq) == wanted => false,
            Some((Op::Eq | Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe, &[a, b]))
                if function.ty(a).scalar.is_int() =>
            {
                matches!((self.stride(function, a), self.stride(function, b)), (Some(0), Some(_)) | (Some(_), Some(0)))
            }
            _ => false,
        }
    }

    /// Adds the guards for a condition that [`Guards::can_decide`].
    pub fn decide(&mut self, out: &mut Builder, condition: Value, wanted: bool) {
        if !self.decided.insert((condition, wanted)) {
            return;
        }
        let operation = out.function.as_op(condition).map(|(op, args)| (op, Values::from_slice(args)));
        match operation.as_ref().map(|(op, args)| (*op, &args[..])) {
            _ if self.stride(out.function, condition) == Some(0) => {
                let uniform = self.build_for_test(out, condition);
                return self.require(out, uniform, wanted);
            }
            Some((Op::Not | Op::And | Op::Or, operands)) => {
                operands.iter().for_each(|&it| self.decide(out, it, wanted ^ (operands.len() == 1)));
            }
            Some((op, &[a, b])) => self.compare(out, op, a, b, wanted),
            _ => unreachable!("the condition can be decided"),
        }
        let constant = out.bool(wanted);
        self.hoped.insert(condition, constant);
    }

    fn require(&mut self, out: &mut Builder, test: Value, holds: bool) {
        self.tests.push(if holds { test } else { out.op(Op::Not, &[test]) });
    }

    /// The least and the greatest of a value's lanes, in 64 bits. Unless the caller bounds the end that the lanes move
    /// toward, it must ask for a `test` that they do not wrap.
    fn range(&mut self, out: &mut Builder, value: Value, signed: bool, test: bool) -> [Value; 2] {
        let stride = self.stride(out.function, value).unwrap_or(0);
        let (built, lane) = (self.build_for_test(out, value), out.int(Type::I32, 0));
        let first = out.op(Op::Extract, &[built, lane]);
        let span = stride * i64::from(self.lanes - 1);
        let is_wide = out.ty(first) == Type::I64;
        if stride != 0 && (test || is_wide) {
            let last = out.op_int(Op::Add, first, span);
            let rises = out.op(if signed { Op::SLt } else { Op::ULt }, &[first, last]);
            self.require(out, rises, stride > 0);
        }
        let first = out.resize(first, Scalar::I64, signed);
        let last = out.op_int(Op::Add, first, span);
        if stride < 0 { [last, first] } else { [first, last] }
    }

    fn compare(&mut self, out: &mut Builder, op: Op, a: Value, b: Value, wanted: bool) {
        let signed = matches!(op, Op::SLt | Op::SLe);
        let is_equality = matches!(op, Op::Eq | Op::Ne);
        let [[a_least, a_most], [b_least, b_most]] = [(a, wanted), (b, !wanted)].map(|(value, is_lesser)| {
            let rises = self.stride(out.function, value).is_some_and(|stride| stride > 0);
            self.range(out, value, signed, is_equality || rises != is_lesser)
        });
        // Extended values compare as signed: the end of a falling range may be below zero.
        let op = match op {
            _ if out.ty(a) == Type::I64 && !is_equality => op,
            Op::SLe | Op::ULe => Op::SLe,
            _ if out.ty(a) == Type::I64 => Op::ULt,
            _ => Op::SLt,
        };
        let test = if is_equality {
            let (below, above) = (out.op(op, &[a_most, b_least]), out.op(op, &[b_most, a_least]));
            out.op(Op::Or, &[below, above])
        } else {
            out.op(op, &if wanted { [a_most, b_least] } else { [a_least, b_most] })
        };
        self.require(out, test, wanted || is_equality);
    }

    /// The stand-in for a value that has a [`Guards::stride`].
    pub fn build(&mut self, out: &mut Builder, value: Value) -> Value {
        if let Some(&hoped) = self.built().get(&value) {
            return hoped;
        }
        let is_at_hand = !self.later.contains(value) && self.shapes.get(value).stride().is_some();
        let (Some(inst), Some(&Some((stride, way))), false) =
            (out.function.def_inst(value), self.plans.get(&value), is_at_hand)
        else {
            return value;
        };
        let (kind, args, ty) = (out.function[inst].kind.clone(), out.function[inst].args.clone(), out.ty(value));
        let hoped = match way {
            Way::Operands => {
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
            Way::Unclamped { operand, op, holds } => {
                self.compare(out, op, args[operand], args[1 - operand], holds);
                self.build(out, args[operand])
            }
            Way::Chosen(operand) => {
                self.decide(out, args[0], operand == 1);
                self.build(out, args[operand])
            }
            Way::Extended { signed } => {
                let extended = self.extended(out, args[0], signed);
                out.resize(extended, ty.scalar, signed)
            }
            Way::Divided { signed } => self.divided(out, kind, &args, signed, stride),
        };
        self.built().insert(value, hoped);
        hoped
    }

    fn built(&mut self) -> &mut FxHashMap<Value, Value> {
        if self.is_testing { &mut self.tested } else { &mut self.hoped }
    }

    fn build_for_test(&mut self, out: &mut Builder, value: Value) -> Value {
        let was_testing = std::mem::replace(&mut self.is_testing, true);
        let built = self.build(out, value);
        self.is_testing = was_testing;
        built
    }

    fn extended(&mut self, out: &mut Builder, value: Value, signed: bool) -> Value {
        let stride = self.stride(out.function, value).unwrap_or(0);
        let first = self.range(out, value, signed, true)[usize::from(stride < 0)];
        linear(out, first, stride)
    }

    fn build_index(&mut self, out: &mut Builder, index: Value) -> Value {
        match short_index(out.function, index) {
            Some((short, signed)) if self.short_arrays || signed && self.is_exact(out.function, short) => {
                let built = self.build(out, short);
                out.resize(built, Scalar::I64, signed)
            }
            Some((short, signed)) if short == index => self.extended(out, short, signed),
            _ => self.build(out, index),
        }
    }

    /// Whether the stand-in for a value is known not to wrap from lane to lane, read as signed.
    fn is_exact(&self, function: &Function, value: Value) -> bool {
        if self.shapes.get(value).extended_stride(function.ty(value).scalar, true).is_some() {
            return true;
        }
        let (Some(inst), Some(&Some((stride, way)))) = (function.def_inst(value), self.plans.get(&value)) else {
            return false;
        };
        let data = &function[inst];
        match (way, &data.kind) {
            _ if stride == 0 => true,
            (Way::Unclamped { operand, .. } | Way::Chosen(operand), _) => self.is_exact(function, data.args[operand]),
            (Way::Divided { .. }, _) => true,
            (Way::Operands, InstKind::Op(_, flags)) => {
                flags.has(Flags::NO_SIGNED_WRAP) && data.args.iter().all(|&arg| self.is_exact(function, arg))
            }
            _ => false,
        }
    }

    /// `stride` is the result's.
    fn divided(&mut self, out: &mut Builder, kind: InstKind, args: &[Value], signed: bool, stride: i64) -> Value {
        let ty = out.ty(args[0]);
        let second = self.build_for_test(out, args[1]);
        let one = out.int(ty, 1);
        let divisor = match kind {
            InstKind::Op(Op::And, _) => out.op(Op::Add, &[second, one]),
            InstKind::Op(Op::LShr | Op::AShr, _) => out.op(Op::Shl, &[one, second]),
            _ => second,
        };
        let [least, most] = self.range(out, args[0], signed, true);
        let (first, span) = (out.resize(least, ty.scalar, signed), out.op(Op::Sub, &[most, least]));
        let (span, zero) = (out.resize(span, ty.scalar, signed), out.int(ty, 0));
        // Between these bounds signed and unsigned division agree, and neither traps.
        let (is_natural, is_long) = (out.op(Op::SLe, &[zero, first]), out.op(Op::SLt, &[span, divisor]));
        let divisor = out.op(Op::SMax, &[divisor, one]);
        let (remainder, room) = (out.op(Op::URem, &[first, divisor]), out.op(Op::Sub, &[divisor, span]));
        let fits = out.op(Op::ULt, &[remainder, room]);
        self.tests.extend([is_natural, is_long, fits]);
        if stride == 0 { out.op(Op::UDiv, &[first, divisor]) } else { linear(out, remainder, stride) }
    }
}
