//! Builds the scalar tests under which values are linear or constant, and what stands for those values behind them.

use abreast_ir::{Builder, InstKind, Op, Scalar, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::linear_indices::linear;
use abreast_analysis::{Derivation, Guarded, short_index};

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
}

impl<'a> Guards<'a> {
    pub fn new(guarded: Guarded<'a>) -> Guards<'a> {
        let (decided, stand_ins, tested, tests) = Default::default();
        Guards { guarded, decided, stand_ins, tested, is_testing: false, tests }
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
                return self.require(out, uniform, wanted);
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

    fn require(&mut self, out: &mut Builder, test: Value, holds: bool) {
        self.tests.push(if holds { test } else { out.op(Op::Not, &[test]) });
    }

    /// The least and the greatest of a value's lanes, in 64 bits. Unless the caller bounds the end that the lanes move
    /// toward, it must ask for a `test` that they do not wrap.
    fn range(&mut self, out: &mut Builder, value: Value, signed: bool, test: bool) -> [Value; 2] {
        let stride = self.guarded.stride(out.function, value).unwrap_or(0);
        let (built, lane) = (self.build_for_test(out, value), out.int(Type::I32, 0));
        let first = out.op(Op::Extract, &[built, lane]);
        let span = stride * i64::from(self.guarded.lanes - 1);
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
            let rises = self.guarded.stride(out.function, value).is_some_and(|stride| stride > 0);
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

    /// The stand-in for a value that has a [`Guarded::stride`].
    pub fn build(&mut self, out: &mut Builder, value: Value) -> Value {
        if let Some(&stand_in) = self.built().get(&value) {
            return stand_in;
        }
        let (Some(inst), Some((stride, derivation))) = (out.function.def_inst(value), self.guarded.derivation(value))
        else {
            return value;
        };
        let (kind, args, ty) = (out.function[inst].kind.clone(), out.function[inst].args.clone(), out.ty(value));
        let stand_in = match derivation {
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
            Derivation::Divided { signed } => self.divided(out, kind, &args, signed, stride),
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
        let stride = self.guarded.stride(out.function, value).unwrap_or(0);
        let first = self.range(out, value, signed, true)[usize::from(stride < 0)];
        linear(out, first, stride)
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
