//! Which conversions of an argument keep its value, so that the choice among overloads can avoid those that do not.

use super::Checker;
use super::operand::Operand;
use crate::constant::Constant;
use crate::types::{Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// None, or the rounding of a constant or of an integer that becomes a float of its size.
    None,
    /// An unsigned integer becomes the signed one of its size. Programs rely on that to read `a - b` as negative.
    Sign,
    Value,
}

impl Checker<'_> {
    pub(super) fn loss(&self, argument: &Operand, parameter: &Type) -> Loss {
        let Some((from, to)) = argument.ty().component().zip(parameter.referent().component()) else {
            return Loss::None;
        };
        let constant = match argument {
            Operand::Value(value) => self.evaluator().value(value),
            Operand::Place(place) => self.constant_at(place).and_then(|value| self.evaluator().value(value)),
            Operand::Functions(_) => None,
        };
        let is_kept = match constant {
            _ if from == to || from == Scalar::Bool => true,
            _ if to == Scalar::Bool => false,
            Some(Constant::Float(number)) if to.is_float() => to.round(number).is_finite() == number.is_finite(),
            Some(Constant::Float(number)) => to.wrap(number as i128) as f64 == number,
            Some(Constant::Integer(number)) if to.is_integer() => to.wrap(number) == number,
            Some(Constant::Integer(number)) if to.round(number as f64) as i128 == number => true,
            _ if to.is_float() => to.bytes() >= from.bytes(),
            _ => from.is_integer() && to.bytes() > from.bytes() && (to.is_signed() || !from.is_signed()),
        };
        let changes_sign = from.is_integer() && to.is_signed() && from.bytes() == to.bytes() && to.bytes() >= 4;
        match (is_kept, changes_sign) {
            (true, _) => Loss::None,
            (false, true) => Loss::Sign,
            (false, false) => Loss::Value,
        }
    }

    /// Whether parameters keep a value that the `chosen` ones lose, at no price: they lose nothing else, and make
    /// nothing varying.
    pub(super) fn keeps_more(&self, arguments: &[Operand], parameters: &[Type], chosen: &[Type]) -> bool {
        let mut gains = false;
        for ((argument, parameter), chosen) in arguments.iter().zip(parameters).zip(chosen) {
            let (ty, chosen_type) = (parameter.referent(), chosen.referent());
            if ty.matches(chosen_type) {
                continue;
            }
            if self.loss(argument, parameter) != Loss::None || ty.is_varying() && !chosen_type.is_varying() {
                return false;
            }
            gains |= self.loss(argument, chosen) == Loss::Value;
        }
        gains
    }
}
