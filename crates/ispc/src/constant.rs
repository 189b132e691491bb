//! Values known at compile time.

use crate::ids::{FunctionId, GlobalId};
use crate::types::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// Within the range of its type. Also a `bool`, or a pointer made from a number.
    Integer(i128),
    /// Rounded to its type.
    Float(f64),
    Address(Object, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Global(GlobalId),
    Function(FunctionId),
}

/// The contents of a global variable.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// The rest are zero.
    pub bytes: Vec<u8>,
    /// Where in the bytes an address lies, with its object and offset.
    pub addresses: Vec<(u64, Object, i64)>,
}

impl Constant {
    pub fn is_true(self) -> bool {
        !matches!(self, Constant::Integer(0) | Constant::Float(0.0))
    }

    /// The bits of a number of type `scalar`.
    pub fn bits(self, scalar: Scalar) -> u64 {
        match (self, scalar) {
            (Constant::Float(value), Scalar::Float16) => half::f16::from_f64(value).to_bits().into(),
            (Constant::Float(value), Scalar::Float) => (value as f32).to_bits().into(),
            (Constant::Float(value), _) => value.to_bits(),
            (Constant::Integer(value), _) => Scalar::integer(scalar.bytes(), false).wrap(value) as u64,
            (Constant::Address(..), _) => unreachable!("an address is no number"),
        }
    }

    pub fn convert(self, to: Scalar) -> Option<Constant> {
        Some(match self {
            _ if to == Scalar::Bool => truth(self.is_true()),
            Constant::Address(..) => return None,
            Constant::Integer(value) if to == Scalar::Float => Constant::Float(f64::from(value as f32)),
            Constant::Integer(value) if to.is_float() => Constant::Float(to.round(value as f64)),
            Constant::Integer(value) => Constant::Integer(to.wrap(value)),
            Constant::Float(value) if to.is_float() => Constant::Float(to.round(value)),
            Constant::Float(value) => Constant::Integer(to.wrap(value as i128)),
        })
    }
}

pub fn truth(value: bool) -> Constant {
    Constant::Integer(value.into())
}
