//! The arithmetic types.

/// In the order of generality: see [`Scalar::common`].
///
/// The manual puts `float16` before `int32`, but ispc and its tests have it here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float16,
    Float,
    Int64,
    Uint64,
    Double,
}

impl Scalar {
    pub(crate) fn from_keyword(word: &str) -> Option<Scalar> {
        Some(match word {
            "bool" => Scalar::Bool,
            "int8" => Scalar::Int8,
            "uint8" => Scalar::Uint8,
            "int16" => Scalar::Int16,
            "uint16" => Scalar::Uint16,
            "float16" => Scalar::Float16,
            "int" | "int32" => Scalar::Int32,
            "uint" | "uint32" => Scalar::Uint32,
            "float" => Scalar::Float,
            "int64" => Scalar::Int64,
            "uint64" => Scalar::Uint64,
            "double" => Scalar::Double,
            _ => return None,
        })
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Scalar::Bool => "bool",
            Scalar::Int8 => "int8",
            Scalar::Uint8 => "uint8",
            Scalar::Int16 => "int16",
            Scalar::Uint16 => "uint16",
            Scalar::Float16 => "float16",
            Scalar::Int32 => "int32",
            Scalar::Uint32 => "uint32",
            Scalar::Float => "float",
            Scalar::Int64 => "int64",
            Scalar::Uint64 => "uint64",
            Scalar::Double => "double",
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Scalar::Bool | Scalar::Int8 | Scalar::Uint8 => 1,
            Scalar::Int16 | Scalar::Uint16 | Scalar::Float16 => 2,
            Scalar::Int32 | Scalar::Uint32 | Scalar::Float => 4,
            Scalar::Int64 | Scalar::Uint64 | Scalar::Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float16 | Scalar::Float | Scalar::Double)
    }

    /// `bool` is no integer.
    pub fn is_integer(self) -> bool {
        self != Scalar::Bool && !self.is_float()
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Int8 | Scalar::Int16 | Scalar::Int32 | Scalar::Int64)
    }

    pub(crate) fn integer(bytes: u32, is_signed: bool) -> Scalar {
        let (signed, unsigned) = match bytes {
            1 => (Scalar::Int8, Scalar::Uint8),
            2 => (Scalar::Int16, Scalar::Uint16),
            4 => (Scalar::Int32, Scalar::Uint32),
            _ => (Scalar::Int64, Scalar::Uint64),
        };
        if is_signed { signed } else { unsigned }
    }

    /// The type to which an operator converts its operands: the more general. But a 64-bit integer would drop the
    /// fraction of a float, and `float` most bits of the integer, so those two meet in `double`.
    pub(crate) fn common(self, other: Scalar) -> Scalar {
        let general = self.max(other);
        if self.min(other).is_float() && !general.is_float() { Scalar::Double } else { general }
    }

    /// Whether the choice among overloads counts this conversion as one that loses nothing.
    pub(crate) fn widens_to(self, other: Scalar) -> bool {
        match self {
            Scalar::Bool => true,
            Scalar::Int8 | Scalar::Uint8 => other != Scalar::Bool,
            Scalar::Int16 | Scalar::Uint16 => other.bytes() >= 2,
            _ => self.is_float() == other.is_float() && other.bytes() >= self.bytes(),
        }
    }

    /// The value of this integer type that has the low bits of `value`.
    pub(crate) fn wrap(self, value: i128) -> i128 {
        let spare = 128 - 8 * self.bytes();
        if self.is_signed() { value << spare >> spare } else { ((value as u128) << spare >> spare) as i128 }
    }

    /// The nearest value of this floating-point type.
    pub(crate) fn round(self, value: f64) -> f64 {
        match self {
            Scalar::Float16 => half::f16::from_f64(value).to_f64(),
            Scalar::Float => f64::from(value as f32),
            _ => value,
        }
    }
}
