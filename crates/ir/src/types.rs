//! The types of values.

use std::fmt;

/// Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    /// In memory a byte: stored as 0 or 1, and loaded as "not 0".
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Ptr,
}

impl Scalar {
    pub const ALL: [Scalar; 9] =
        [Self::Bool, Self::I8, Self::I16, Self::I32, Self::I64, Self::F16, Self::F32, Self::F64, Self::Ptr];

    pub fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64", "ptr"][self as usize]
    }

    /// The bits that a constant of this type keeps. For the size of a pointer in memory see [`crate::Layout`].
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Ptr => 64,
        }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn int_of_bits(bits: u32) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.is_int() && scalar.bits() == bits)
    }

    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The signed number that `bits` stand for.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    /// The number that `bits` of this float type stand for.
    pub fn decode_float(self, bits: u64) -> f64 {
        match self {
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest value of this float type.
    pub fn encode_float(self, value: f64) -> u64 {
        match self {
            Self::F16 => half::f16::from_f32(round_to_odd(value)).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}

/// Narrows so that rounding the result again gives what rounding `value` once would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

/// A scalar, or in gang form a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    pub scalar: Scalar,
    /// 1 for a scalar.
    pub lanes: u32,
}

impl Type {
    pub const BOOL: Type = Type::vector(Scalar::Bool, 1);
    pub const I8: Type = Type::vector(Scalar::I8, 1);
    pub const I16: Type = Type::vector(Scalar::I16, 1);
    pub const I32: Type = Type::vector(Scalar::I32, 1);
    pub const I64: Type = Type::vector(Scalar::I64, 1);
    pub const F16: Type = Type::vector(Scalar::F16, 1);
    pub const F32: Type = Type::vector(Scalar::F32, 1);
    pub const F64: Type = Type::vector(Scalar::F64, 1);
    pub const PTR: Type = Type::vector(Scalar::Ptr, 1);

    pub const fn vector(scalar: Scalar, lanes: u32) -> Type {
        Type { scalar, lanes }
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn with_scalar(self, scalar: Scalar) -> Type {
        Type { scalar, ..self }
    }

    pub fn with_lanes(self, lanes: u32) -> Type {
        Type { lanes, ..self }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::vector(scalar, 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            1 => write!(out, "{}", self.scalar.name()),
            lanes => write!(out, "{}x{lanes}", self.scalar.name()),
        }
    }
}
