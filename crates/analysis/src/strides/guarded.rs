//! Values that are linear or constant in most gangs: those for which a scalar test could make sure of it.

use abreast_ir::{Flags, Function, InstKind, Op, Step, Type, Value};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::Shapes;

/// How far into an expression to look.
const DEPTH: u32 = 24;

/// How a varying value becomes linear or uniform.
#[derive(Clone, Copy)]
pub enum Derivation {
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

/// What tests at one point of a function could show.
pub struct Guarded<'a> {
    shapes: &'a Shapes,
    /// What is defined after that point, and so must be computed again.
    later: EntitySet<Value>,
    pub lanes: u32,
    /// No array has 2³¹ elements, so an index needs no test that it does not wrap.
    pub short_arrays: bool,
    plans: FxHashMap<Value, Option<(i64, Derivation)>>,
    /// Conditions share operands, so each is looked at once.
    decidable: FxHashMap<(Value, bool), bool>,
    depth: u32,
}

/// The 32-bit value that an index is or extends, and whether it is read as signed.
pub fn short_index(function: &Function, index: Value) -> Option<(Value, bool)> {
    let (value, signed) = match function.as_op(index) {
        Some((op @ (Op::SExt | Op::ZExt), &[value])) if function.ty(index) == Type::I64 => (value, op == Op::SExt),
        _ => (index, true),
    };
    (function.ty(value) == Type::I32).then_some((value, signed))
}

impl<'a> Guarded<'a> {
    pub fn new(shapes: &'a Shapes, later: EntitySet<Value>, lanes: u32, short_arrays: bool) -> Guarded<'a> {
        Guarded {
            shapes,
            later,
            lanes,
            short_arrays,
            plans: FxHashMap::default(),
            decidable: FxHashMap::default(),
            depth: 0,
        }
    }

    /// How a value that has been given a [`Guarded::stride`] gets it, unless it has that stride as it stands.
    pub fn derivation(&self, value: Value) -> Option<(i64, Derivation)> {
        let is_at_hand = !self.later.contains(value) && self.shapes.get(value).stride().is_some();
        self.plans.get(&value).copied().flatten().filter(|_| !is_at_hand)
    }

    /// For estimates: takes a value to have a stride that another pass will give it.
    pub fn assume(&mut self, value: Value, stride: i64) {
        self.plans.insert(value, Some((stride, Derivation::Operands)));
    }

    /// The stride that a value has under guards; 0 for uniform.
    pub fn stride(&mut self, function: &Function, value: Value) -> Option<i64> {
        if !self.plans.contains_key(&value) {
            self.depth += 1;
            let plan = (self.depth < DEPTH).then(|| self.plan(function, value)).flatten();
            self.depth -= 1;
            let fits = |&(stride, _): &(i64, Derivation)| {
                let span = stride.unsigned_abs().saturating_mul(self.lanes.into());
                stride == 0 || span < function.ty(value).scalar.sign_bit().min(1 << 24)
            };
            let plan = plan.filter(fits);
            self.plans.insert(value, plan);
        }
        self.plans[&value].map(|(stride, _)| stride)
    }

    fn plan(&mut self, function: &Function, value: Value) -> Option<(i64, Derivation)> {
        let actual = self.shapes.get(value).stride();
        if actual.is_some() && !self.later.contains(value) {
            return Some((actual?, Derivation::Operands));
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
                return Some((stride, Derivation::Operands));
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
                (stride * i64::from(remainder), Derivation::Divided { signed: matches!(op, Op::SDiv | Op::SRem) })
            }
            _ if op.row().may_trap && constant.is_none_or(|by| by <= 0) => return None,
            _ if actual.is_some() && strides.iter().all(Option::is_some) => (actual?, Derivation::Operands),
            _ if op.row().reads_other_lanes() => return None,
            _ if strides.iter().all(|&it| it == Some(0)) => (0, Derivation::Operands),
            (Op::Add | Op::PtrAdd, &[a, b]) => (a? + b?, Derivation::Operands),
            (Op::Sub, &[a, b]) => (a? - b?, Derivation::Operands),
            (Op::Mul, &[a, _]) => (a?.checked_mul(constant?)?, Derivation::Operands),
            (Op::Shl, &[a, _]) => (a? << constant.filter(|by| (0..24).contains(by))?, Derivation::Operands),
            (Op::Trunc, &[a]) => (a?, Derivation::Operands),
            (Op::SExt | Op::ZExt, &[a]) => (a?, Derivation::Extended { signed: op == Op::SExt }),
            (Op::And, &[Some(stride), _]) if is_long(stride, power_of_two(constant?.wrapping_add(1))) => {
                (stride, Derivation::Divided { signed: false })
            }
            (Op::LShr | Op::AShr, &[Some(stride), _])
                if is_long(stride, Some(1 << constant.filter(|by| (0..31).contains(by))?)) =>
            {
                (0, Derivation::Divided { signed: op == Op::AShr })
            }
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[Some(a), Some(b)]) if a == 0 || b == 0 => {
                let is_min = matches!(op, Op::SMin | Op::UMin);
                let signed = matches!(op, Op::SMin | Op::SMax);
                let op = [[Op::ULt, Op::ULe], [Op::SLt, Op::SLe]][usize::from(signed)][usize::from(is_min)];
                (a + b, Derivation::Unclamped { operand: usize::from(a == 0), op, holds: is_min })
            }
            (Op::Select, &[Some(0), a, b]) if a == b => (a?, Derivation::Operands),
            (Op::Select, &[None, a, b]) => {
                let operand = if a.is_some_and(|a| a > b.unwrap_or(0)) { 1 } else { 2 };
                let stride = strides[operand].filter(|&it| it > 0)?;
                self.can_decide(function, args[0], operand == 1).then_some((stride, Derivation::Chosen(operand)))?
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

    /// Whether the stand-in for a value is known not to wrap from lane to lane, read as signed.
    pub fn is_exact(&self, function: &Function, value: Value) -> bool {
        if self.shapes.get(value).extended_stride(function.ty(value).scalar, true).is_some() {
            return true;
        }
        let (Some(inst), Some(&Some((stride, derivation)))) = (function.def_inst(value), self.plans.get(&value)) else {
            return false;
        };
        let data = &function[inst];
        match (derivation, &data.kind) {
            _ if stride == 0 => true,
            (Derivation::Unclamped { operand, .. } | Derivation::Chosen(operand), _) => {
                self.is_exact(function, data.args[operand])
            }
            (Derivation::Divided { .. }, _) => true,
            (Derivation::Operands, InstKind::Op(_, flags)) => {
                flags.has(Flags::NO_SIGNED_WRAP) && data.args.iter().all(|&arg| self.is_exact(function, arg))
            }
            _ => false,
        }
    }
}
