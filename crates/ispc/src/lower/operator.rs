//! Arithmetic, comparisons and conversions.

use abreast_ir::{self as ir, Flags, Op, Value, Values};
use smallvec::smallvec;

use super::function::Lowering;
use super::operand::Operand;
use crate::operator::{Binary, Unary};
use crate::tree::Expr;
use crate::types::{Kind, Rate, Scalar, Type};

/// The operations for signed integers, for unsigned ones and pointers, and for floats.
fn operations(operator: Binary) -> [Op; 3] {
    match operator {
        Binary::Add => [Op::Add, Op::Add, Op::FAdd],
        Binary::Subtract => [Op::Sub, Op::Sub, Op::FSub],
        Binary::Multiply => [Op::Mul, Op::Mul, Op::FMul],
        Binary::Divide => [Op::SDiv, Op::UDiv, Op::FDiv],
        Binary::Remainder => [Op::SRem, Op::URem, Op::URem],
        Binary::And | Binary::LogicalAnd => [Op::And; 3],
        Binary::Or | Binary::LogicalOr => [Op::Or; 3],
        Binary::Xor => [Op::Xor; 3],
        Binary::ShiftLeft => [Op::Shl; 3],
        Binary::ShiftRight => [Op::AShr, Op::LShr, Op::LShr],
        Binary::Equal => [Op::Eq, Op::Eq, Op::FEq],
        Binary::NotEqual => [Op::Ne, Op::Ne, Op::FNe],
        Binary::Less | Binary::Greater => [Op::SLt, Op::ULt, Op::FLt],
        Binary::LessEqual | Binary::GreaterEqual => [Op::SLe, Op::ULe, Op::FLe],
    }
}

impl Lowering<'_, '_> {
    /// The library is written for exactly the operations that it names.
    fn flags(&self, op: Op, is_signed: bool) -> Flags {
        let options = self.unit.options;
        let when = |is_set: bool, flag| if is_set && !self.function.traits.is_library { flag } else { Flags::NONE };
        match op {
            Op::Add | Op::Sub | Op::Mul => when(is_signed && !options.wrap_signed_int, Flags::NO_SIGNED_WRAP),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
                when(!options.disable_fma && op != Op::FDiv, Flags::CONTRACT) | when(options.fast_math, Flags::FAST)
            }
            _ => Flags::NONE,
        }
    }

    /// `scalar` is none for pointers.
    pub fn scalar_binary(&mut self, operator: Binary, left: Value, right: Value, scalar: Option<Scalar>) -> Value {
        let is_signed = scalar.is_some_and(Scalar::is_signed);
        let op = operations(operator)[if scalar.is_some_and(Scalar::is_float) { 2 } else { usize::from(!is_signed) }];
        let mut operands =
            if matches!(operator, Binary::Greater | Binary::GreaterEqual) { [right, left] } else { [left, right] };
        if scalar == Some(Scalar::Bool) && matches!(op, Op::ULt | Op::ULe) {
            operands = operands.map(|operand| self.ir.convert(Op::ZExt, operand, ir::Scalar::I8));
        }
        // Narrow integers overflow so easily that they wrap; nothing is gained from assuming otherwise.
        let flags = self.flags(op, is_signed && scalar.is_some_and(|scalar| scalar.bytes() >= 4));
        self.ir.op_with(op, flags, &operands)
    }

    pub fn binary(
        &mut self,
        operator: Binary,
        left: (&[Value], &Type),
        right: (&[Value], &Type),
        result: &Type,
    ) -> Values {
        let ((left, ty), (right, right_type)) = (left, right);
        match (ty.pointee(), right_type.pointee()) {
            (Some(pointee), None) => self.offset(operator, left, right[0], pointee),
            (Some(pointee), Some(_)) if operator == Binary::Subtract => {
                smallvec![self.distance(left, right, pointee, result)]
            }
            (Some(_), Some(_)) if left.len() == 2 => {
                let is_one_block = self.ir.op(Op::Eq, &[left[0], right[0]]);
                let [blocks, indices] = [0, 1].map(|part| self.scalar_binary(operator, left[part], right[part], None));
                smallvec![self.ir.select(is_one_block, indices, blocks)]
            }
            _ => left
                .iter()
                .zip(right)
                .map(|(&left, &right)| self.scalar_binary(operator, left, right, ty.component()))
                .collect(),
        }
    }

    fn negate(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar.is_float() {
            return self.ir.op(Op::FNeg, &[value]);
        }
        let zero = self.ir.int(self.ir.ty(value), 0);
        self.scalar_binary(Binary::Subtract, zero, value, Some(scalar))
    }

    fn offset(&mut self, operator: Binary, pointer: &[Value], mut count: Value, pointee: &Type) -> Values {
        if operator == Binary::Subtract {
            count = self.negate(count, Scalar::Int32);
        }
        let address = self.follow(pointer, pointee);
        let (Some(index), Rate::Soa(width)) = (address.slice, pointee.rate) else {
            return smallvec![self.ir.offset(address.deref, count)];
        };
        let index = self.ir.resize(index, self.ir.ty(count).scalar, true);
        let total = self.ir.op_with(Op::Add, Flags::NO_SIGNED_WRAP, &[index, count]);
        let (blocks, index) =
            (self.ir.op_int(Op::AShr, total, width.ilog2().into()), self.ir.op_int(Op::And, total, (width - 1).into()));
        smallvec![self.ir.offset(address.deref, blocks), self.ir.resize(index, ir::Scalar::I32, true)]
    }

    /// The difference of two pointers, in elements.
    fn distance(&mut self, left: &[Value], right: &[Value], pointee: &Type, result: &Type) -> Value {
        let integer = self.unit.module.layout().pointer_int();
        let addresses = [left[0], right[0]].map(|pointer| self.ir.convert(Op::PtrToInt, pointer, integer));
        let bytes = self.ir.op(Op::Sub, &addresses);
        let size = self.unit.program.layouts.size(pointee).max(1);
        let mut count = match size.is_power_of_two() {
            true => self.ir.op_int(Op::AShr, bytes, size.ilog2().into()),
            false => self.ir.op_int(Op::SDiv, bytes, size as i64),
        };
        if let (&[_, ours], &[_, theirs], Rate::Soa(width)) = (left, right, pointee.rate) {
            let within = self.ir.op(Op::Sub, &[ours, theirs]);
            let terms = [self.ir.op_int(Op::Mul, count, width.into()), self.ir.resize(within, integer, true)];
            count = self.ir.op(Op::Add, &terms);
        }
        self.ir.resize(count, result.ir().unwrap_or(integer), true)
    }

    pub fn unary(&mut self, operator: Unary, operand: &Expr) -> Values {
        let scalar = operand.ty.component().expect("the checker saw a number");
        let apply = |this: &mut Self, value| match operator {
            Unary::Plus => value,
            Unary::Negate => this.negate(value, scalar),
            Unary::Not | Unary::Complement => this.ir.op(Op::Not, &[value]),
        };
        self.parts(operand).into_iter().map(|value| apply(self, value)).collect()
    }

    /// A change of rate takes no code: the passes infer what is uniform.
    pub fn convert(&mut self, operand: &Expr, to: &Type) -> Operand {
        let values = match self.operand(operand) {
            _ if to.is_void() => return Operand::Parts(Values::new()),
            Operand::Parts(values) => values,
            aggregate => return aggregate,
        };
        let first = values[0];
        Operand::Parts(match (operand.ty.component(), to.component(), &to.kind) {
            (Some(from), Some(scalar), _) => {
                let converted: Values =
                    values.into_iter().map(|value| self.convert_number(value, from, scalar)).collect();
                converted.into_iter().cycle().take(to.length().unwrap_or(1) as usize).collect()
            }
            (Some(from), None, _) => {
                let address = self.ir.resize(first, self.unit.module.layout().pointer_int(), from.is_signed());
                smallvec![self.ir.convert(Op::IntToPtr, address, ir::Scalar::Ptr)]
            }
            (None, Some(Scalar::Bool), _) => smallvec![self.ir.op_int(Op::Ne, first, 0)],
            (None, Some(scalar), _) => smallvec![self.ir.convert(Op::PtrToInt, first, scalar.ir())],
            (None, None, Kind::Slice(_)) if values.len() == 1 => smallvec![first, self.ir.int(ir::Type::I32, 0)],
            (None, None, _) => values,
        })
    }

    pub fn convert_number(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            (is_float, _) if to == Scalar::Bool => self.ir.op_int(if is_float { Op::FNe } else { Op::Ne }, value, 0),
            (_, true) if from == Scalar::Bool => {
                let [one, zero] = [1.0, 0.0].map(|number| self.ir.float(to.ir(), number));
                self.ir.select(value, one, zero)
            }
            (false, false) => self.ir.resize(value, to.ir(), from.is_signed()),
            (false, true) => self.ir.convert(if from.is_signed() { Op::SToF } else { Op::UToF }, value, to.ir()),
            (true, true) => self.ir.convert(Op::FConvert, value, to.ir()),
            // Through `int32`, as processors do it, so that a number just out of range wraps on every target.
            (true, false) if to.bytes() < 4 => {
                let wide = self.ir.convert(Op::FToS, value, ir::Scalar::I32);
                self.ir.convert(Op::Trunc, wide, to.ir())
            }
            (true, false) => self.ir.convert(if to.is_signed() { Op::FToS } else { Op::FToU }, value, to.ir()),
        }
    }
}
