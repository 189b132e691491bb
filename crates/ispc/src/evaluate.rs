//! Evaluates at compile time: array sizes, enumerators, `case` labels and the contents of global variables.

use std::cmp::Ordering;

use abreast_base::{Span, limits};

use crate::constant::{Constant, Data, Object, truth};
use crate::operator::{Binary, Unary};
use crate::tree::{Expr, ExprKind, Initialiser};
use crate::types::{Kind, Layouts, Rate, Scalar, Type};

/// Evaluates expressions as one lane sees them.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub layouts: &'a Layouts,
    /// Without a lane, only what is the same in all lanes has a value.
    pub lane: Option<u32>,
}

impl Evaluator<'_> {
    pub fn integer(self, expr: &Expr) -> Option<i128> {
        match self.value(expr)? {
            Constant::Integer(value) => Some(value),
            _ => None,
        }
    }

    pub fn value(self, expr: &Expr) -> Option<Constant> {
        match &expr.kind {
            ExprKind::Constant(constant) => Some(*constant),
            ExprKind::Lanes(lanes) => self.value(&lanes[self.lane? as usize]),
            ExprKind::LaneIndex => Some(Constant::Integer(self.lane?.into())),
            ExprKind::Global(global) => Some(Constant::Address(Object::Global(*global), 0)),
            ExprKind::Function(function) => Some(Constant::Address(Object::Function(*function), 0)),
            _ if matches!(expr.ty.kind, Kind::Vector(..) | Kind::Slice(_)) => None,
            ExprKind::Member(base, index) => self.offset(base, self.layouts.offset(base.pointee(), *index).into()),
            ExprKind::Element(base, index) => self.offset(base, self.scaled(index, expr.pointee())?),
            ExprKind::Convert(operand) if expr.ty.pointee().is_some() => self.value(operand),
            ExprKind::Convert(operand) => self.value(operand)?.convert(expr.ty.scalar()?),
            ExprKind::Unary(operator, operand) => unary(*operator, self.value(operand)?, expr.ty.scalar()?),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right),
            ExprKind::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                self.value(if self.value(condition)?.is_true() { then } else { otherwise })
            }
            _ => None,
        }
    }

    fn scaled(self, index: &Expr, element: &Type) -> Option<i128> {
        self.integer(index)?.checked_mul(self.layouts.size(element).into())
    }

    fn offset(self, base: &Expr, bytes: i128) -> Option<Constant> {
        match self.value(base)? {
            Constant::Address(object, offset) => Some(Constant::Address(object, offset.wrapping_add(bytes as i64))),
            Constant::Integer(address) => Some(Constant::Integer(Scalar::Uint64.wrap(address.wrapping_add(bytes)))),
            Constant::Float(_) => None,
        }
    }

    fn binary(self, operator: Binary, left: &Expr, right: &Expr) -> Option<Constant> {
        if let Some(element) = left.ty.pointee() {
            let bytes = self.scaled(right, element).filter(|_| right.ty.pointee().is_none())?;
            return self.offset(left, if operator == Binary::Add { bytes } else { -bytes });
        }
        let first = self.value(left)?;
        if operator.is_logical() {
            return if first.is_true() == (operator == Binary::LogicalOr) { Some(first) } else { self.value(right) };
        }
        let scalar = left.ty.scalar()?;
        match (first, self.value(right)?) {
            (Constant::Integer(a), Constant::Integer(b)) if operator.is_comparison() => {
                Some(compare(operator, a.partial_cmp(&b)))
            }
            (Constant::Float(a), Constant::Float(b)) if operator.is_comparison() => {
                Some(compare(operator, a.partial_cmp(&b)))
            }
            (Constant::Integer(a), Constant::Integer(b)) => {
                Some(Constant::Integer(scalar.wrap(integer_arithmetic(operator, a, b, scalar)?)))
            }
            (Constant::Float(a), Constant::Float(b)) => Some(Constant::Float(scalar.round(match operator {
                Binary::Add => a + b,
                Binary::Subtract => a - b,
                Binary::Multiply => a * b,
                _ => a / b,
            }))),
            _ => None,
        }
    }
}

fn unary(operator: Unary, operand: Constant, scalar: Scalar) -> Option<Constant> {
    Some(match (operator, operand) {
        (Unary::Not, _) => truth(!operand.is_true()),
        (Unary::Negate, Constant::Float(value)) => Constant::Float(-value),
        (Unary::Negate, Constant::Integer(value)) => Constant::Integer(scalar.wrap(-value)),
        (Unary::Complement, Constant::Integer(value)) => Constant::Integer(scalar.wrap(!value)),
        _ => return None,
    })
}

fn compare(operator: Binary, order: Option<Ordering>) -> Constant {
    truth(match operator {
        Binary::Equal => order.is_some_and(Ordering::is_eq),
        Binary::Less => order.is_some_and(Ordering::is_lt),
        Binary::Greater => order.is_some_and(Ordering::is_gt),
        Binary::LessEqual => order.is_some_and(Ordering::is_le),
        Binary::GreaterEqual => order.is_some_and(Ordering::is_ge),
        _ => order.is_none_or(Ordering::is_ne),
    })
}

fn integer_arithmetic(operator: Binary, a: i128, b: i128, scalar: Scalar) -> Option<i128> {
    let shift = b.clamp(0, (8 * scalar.bytes()).into());
    match operator {
        Binary::Add => Some(a + b),
        Binary::Subtract => Some(a - b),
        Binary::Multiply => Some(a.wrapping_mul(b)),
        Binary::Divide => a.checked_div(b),
        Binary::Remainder => a.checked_rem(b),
        Binary::And => Some(a & b),
        Binary::Or => Some(a | b),
        Binary::Xor => Some(a ^ b),
        Binary::ShiftLeft => Some(a << shift),
        Binary::ShiftRight => Some(a >> shift),
        _ => None,
    }
}

/// Why an initialiser gives no [`Data`].
pub enum Fault {
    NotConstant(Span),
    /// A value other than zero lies past [`limits::INITIALISED_BYTES`].
    TooFar(Span),
}

impl Data {
    /// The contents that `initialiser` gives a variable of type `ty`.
    pub fn new(initialiser: &Initialiser, ty: &Type, layouts: &Layouts) -> Result<Data, Fault> {
        let mut writer = Writer { data: Data::default(), layouts };
        writer.write(initialiser, ty, 0)?;
        Ok(writer.data)
    }
}

/// Writes parts in the order of their addresses.
struct Writer<'a> {
    data: Data,
    layouts: &'a Layouts,
}

impl Writer<'_> {
    fn write(&mut self, initialiser: &Initialiser, ty: &Type, at: u64) -> Result<(), Fault> {
        let expr = match initialiser {
            Initialiser::Value(expr) => expr,
            Initialiser::List(parts) => {
                return parts.iter().enumerate().try_for_each(|(index, part)| {
                    let part_type = ty.part(index).expect("the checker counted the parts");
                    self.write(part, &part_type, at + self.layouts.offset(ty, index))
                });
            }
        };
        match (&ty.kind, &expr.kind) {
            (Kind::Vector(scalar, length), ExprKind::Convert(splat)) if splat.ty.scalar() == Some(*scalar) => (0
                ..*length as usize)
                .try_for_each(|index| self.write_scalar(splat, ty.rate, at + self.layouts.offset(ty, index))),
            (Kind::Slice(_), ExprKind::Constant(_)) => Ok(()),
            _ if ty.ir().is_some() => self.write_scalar(expr, ty.rate, at),
            _ => Err(Fault::NotConstant(expr.span)),
        }
    }

    fn write_scalar(&mut self, expr: &Expr, rate: Rate, start: u64) -> Result<(), Fault> {
        let size = self.layouts.size(&expr.ty.with_rate(Rate::Uniform));
        for lane in 0..self.layouts.size(&expr.ty.with_rate(rate)) / size {
            let at = start + lane * size;
            let evaluator = Evaluator { layouts: self.layouts, lane: Some(lane as u32) };
            let bits = match evaluator.value(expr).ok_or(Fault::NotConstant(expr.span))? {
                Constant::Integer(0) => continue,
                Constant::Address(object, offset) => {
                    self.data.addresses.push((at, object, offset));
                    0
                }
                number => number.bits(expr.ty.scalar().unwrap_or(Scalar::Uint64)),
            };
            if at >= limits::INITIALISED_BYTES {
                return Err(Fault::TooFar(expr.span));
            }
            self.data.bytes.resize(at as usize, 0);
            self.data.bytes.extend_from_slice(&bits.to_le_bytes()[..size as usize]);
        }
        Ok(())
    }
}
