//! Algebraic rules, for scalars and vectors alike. A constant operand of a commuting operation is second.
//!
//! LLVM has many more. These are the ones that shapes, addresses and masks depend on.

use abreast_ir::Op::*;
use abreast_ir::{Flags, InstKind, Op, Scalar, Type, Value, ValueDef};

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn rewrite_op(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Option<Value> {
        match *args {
            [] if op == Width => self.module.width.map(|width| self.function.constant(ty, width.into())),
            _ if op.row().reads_other_lanes() => self.rewrite_across_lanes(op, args, ty),
            [a] => self.unary(op, a, ty),
            [a, b] if a == b => self.with_itself(op, a, ty),
            [a, b] if self.function.as_bits(b).is_some() => self.with_constant(op, flags, a, b, ty),
            [a, b] => self.logic(op, a, b, ty).or_else(|| self.logic(op, b, a, ty)),
            [condition, a, b] if op == Select => self.select(condition, a, b, ty),
            _ => None,
        }
    }

    fn unary(&mut self, op: Op, a: Value, ty: Type) -> Option<Value> {
        let (inner, args) = self.function.as_op(a)?;
        let (&x, y) = (args.first()?, args.get(1).copied());
        let from = self.function.ty(x);
        Some(match (op, inner) {
            (Not, Not) | (FNeg, FNeg) => x,
            (Bitcast, Bitcast) | (Trunc, SExt | ZExt) if from == ty => x,
            (Trunc, SExt | ZExt) if from.scalar.bits() < ty.scalar.bits() => self.op(inner, &[x], ty),
            (Trunc, SExt | ZExt | Trunc) => self.op(Trunc, &[x], ty),
            (SExt, SExt) | (SExt | ZExt, ZExt) => self.op(inner, &[x], ty),
            (Not, Eq) => self.op(Ne, &[x, y?], ty),
            (Not, Ne) => self.op(Eq, &[x, y?], ty),
            _ => return None,
        })
    }

    fn with_itself(&mut self, op: Op, a: Value, ty: Type) -> Option<Value> {
        match op {
            And | Or | SMin | SMax | UMin | UMax => Some(a),
            Sub | Xor | Ne | SLt | ULt => Some(self.function.constant(ty, 0)),
            Eq | SLe | ULe => Some(self.function.constant(ty, 1)),
            _ => None,
        }
    }

    fn with_constant(&mut self, op: Op, flags: Flags, a: Value, b: Value, ty: Type) -> Option<Value> {
        let (constant, operand) = (self.function.as_int(b)?, self.function.ty(a));
        let inner = self.function.as_op(a).and_then(|(op, args)| Some((op, *args.first()?, args.get(1).copied())));
        let is_bool = |value| self.function.ty(value).scalar == Scalar::Bool;
        Some(match (op, constant, inner) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | PtrAdd, 0, _) | (Mul | SDiv | UDiv, 1, _) | (And, -1, _) => a,
            (Mul | And, 0, _) | (Or, -1, _) => b,
            (SRem | URem, 1, _) | (ULt, 0, _) => self.function.constant(ty, 0),
            (Xor, -1, _) => self.op(Not, &[a], ty),
            (Ne, 0, _) | (Eq, -1, _) if is_bool(a) => a,
            (Eq | Ne, _, _) if is_bool(a) => self.op(Not, &[a], ty),
            (Eq | Ne, 0, Some((SExt | ZExt, x, _))) => {
                let zero = self.function.constant(self.function.ty(x), 0);
                self.op(op, &[x, zero], ty)
            }
            (Sub, _, _) if constant as u64 & ty.scalar.all_ones() != ty.scalar.sign_bit() => {
                let negated = self.function.constant(ty, constant.wrapping_neg() as u64);
                self.make(InstKind::Op(Add, flags.common(Flags::NO_SIGNED_WRAP)), &[a, negated], ty)
            }
            (Add | PtrAdd, _, Some((inner, x, Some(first)))) if inner == op => {
                let offset = self.function.ty(b);
                let sum = self.function.as_int(first)?.checked_add(constant)?;
                let InstKind::Op(_, inner_flags) = self.function[self.function.def_inst(a)?].kind else { return None };
                let kept =
                    if offset.scalar.signed(sum as u64) == sum { flags.common(inner_flags) } else { Flags::NONE };
                let sum = self.function.constant(offset, sum as u64);
                self.make(InstKind::Op(op, kept), &[x, sum], ty)
            }
            // Shaders make indices of offsets in bytes. The mask keeps what wrapping does.
            (LShr, 1..=4, _) if self.is_multiple(a, constant as u32, 3) => {
                let (quotient, mask) = (self.exact_quotient(a, constant as u32), ty.scalar.all_ones() >> constant);
                let mask = self.function.constant(ty, mask);
                self.op(And, &[quotient, mask], ty)
            }
            (UDiv | URem, 2.., _) if (constant as u64).is_power_of_two() => {
                let (op, bits) = if op == UDiv { (LShr, constant.ilog2().into()) } else { (And, constant as u64 - 1) };
                let bits = self.function.constant(operand, bits);
                self.op(op, &[a, bits], ty)
            }
            _ => return None,
        })
    }

    /// Whether the constants in a sum show it to be a multiple of a power of two.
    fn is_multiple(&self, value: Value, bits: u32, depth: u32) -> bool {
        let is_constant = |it| self.function.as_bits(it).is_some_and(|it| it.trailing_zeros() >= bits);
        match self.function.as_op(value) {
            Some((Add, &[a, b])) => depth > 0 && [a, b].iter().all(|&it| self.is_multiple(it, bits, depth - 1)),
            Some((Mul, &[_, factor])) => is_constant(factor),
            Some((Shl, &[_, by])) => self.function.as_bits(by).is_some_and(|by| (bits.into()..8).contains(&by)),
            _ => is_constant(value),
        }
    }

    /// Of such a sum, but for its highest bits.
    fn exact_quotient(&mut self, value: Value, bits: u32) -> Value {
        let ty = self.function.ty(value);
        let Some((op, &[a, b])) = self.function.as_op(value) else {
            let constant = self.function.as_int(value).expect("it is a multiple");
            return self.function.constant(ty, (constant >> bits) as u64);
        };
        let operands = match (op, self.function.as_bits(b)) {
            (Shl, Some(by)) => [a, self.function.constant(ty, by - u64::from(bits))],
            (Mul, _) => [a, self.exact_quotient(b, bits)],
            _ => [a, b].map(|it| self.exact_quotient(it, bits)),
        };
        self.op(op, &operands, ty)
    }

    /// The identities that the upkeep of masks runs into.
    fn logic(&mut self, op: Op, a: Value, b: Value, ty: Type) -> Option<Value> {
        let (inner, args) = self.function.as_op(b)?;
        match (op, inner) {
            (And, Not) if args[0] == a => Some(self.function.constant(ty, 0)),
            (Or, Not) if args[0] == a => Some(self.function.constant(ty, u64::MAX)),
            (And, And) | (Or, Or) if args.contains(&a) => Some(b),
            (And, Or) | (Or, And) if args.contains(&a) => Some(a),
            _ => None,
        }
    }

    fn select(&mut self, condition: Value, a: Value, b: Value, ty: Type) -> Option<Value> {
        let function = &*self.function;
        let unspecified = |value| *function.def(value) == ValueDef::Unspecified;
        let on_same = |value| function.as_op(value).filter(|(op, args)| *op == Select && args[0] == condition);
        if let Some(bits) = function.as_bits(condition) {
            return Some(if bits != 0 { a } else { b });
        } else if a == b || unspecified(b) {
            return Some(a);
        } else if unspecified(a) {
            return Some(b);
        } else if let Some((_, &[_, a, _])) = on_same(a) {
            return Some(self.op(Select, &[condition, a, b], ty));
        } else if let Some((_, &[_, _, b])) = on_same(b) {
            return Some(self.op(Select, &[condition, a, b], ty));
        }
        let is_bool = ty.scalar == Scalar::Bool;
        let extreme = match function.as_op(condition) {
            Some((Not, &[inverse])) => return Some(self.op(Select, &[inverse, b, a], ty)),
            _ if is_bool && (a == condition || function.as_bits(a) == Some(1)) => {
                return Some(self.op(Or, &[condition, b], ty));
            }
            _ if is_bool && (b == condition || function.as_bits(b) == Some(0)) => {
                return Some(self.op(And, &[condition, a], ty));
            }
            Some((SLt | SLe, compared)) if compared == [a, b] => SMin,
            Some((SLt | SLe, compared)) if compared == [b, a] => SMax,
            Some((ULt | ULe, compared)) if compared == [a, b] && ty.scalar.is_int() => UMin,
            Some((ULt | ULe, compared)) if compared == [b, a] && ty.scalar.is_int() => UMax,
            Some((FLt, compared)) if compared == [a, b] => FMin,
            Some((FLt, compared)) if compared == [b, a] => FMax,
            _ => return None,
        };
        Some(self.op(extreme, &[a, b], ty))
    }
}
