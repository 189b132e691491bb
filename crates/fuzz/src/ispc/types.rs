//! The types and variables of generated programs.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Signed(u32),
    Unsigned(u32),
    Half,
    Float,
    Double,
}

impl Number {
    pub const INT: Number = Number::Signed(32);
    pub const ALL: [Number; 11] = {
        use Number::*;
        [
            Signed(8),
            Signed(16),
            Signed(32),
            Signed(64),
            Unsigned(8),
            Unsigned(16),
            Unsigned(32),
            Unsigned(64),
            Half,
            Float,
            Double,
        ]
    };

    /// `None` for a float.
    pub fn bits(self) -> Option<u32> {
        match self {
            Number::Signed(bits) | Number::Unsigned(bits) => Some(bits),
            Number::Half | Number::Float | Number::Double => None,
        }
    }

    /// Brings a float, even an infinity or a NaN, into the range that variables of this type keep to.
    pub fn clamped(self, value: &str) -> String {
        let limit = if self == Number::Half { "1e4f" } else { "1e5f" };
        format!("clamp({value}, ({self})-{limit}, ({self}){limit})")
    }

    pub fn constant(self, value: i64) -> String {
        match value {
            _ if self.bits().is_none() => format!("({self}){:?}f", (value % 1024) as f32 / 4.0),
            0..=0x7fff_ffff if self == Number::INT => value.to_string(),
            -0x7fff_ffff..=0x7fff_ffff => format!("({self}){value}"),
            _ => format!("({self}){value:#x}ull"),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Signed(bits) => write!(out, "int{bits}"),
            Number::Unsigned(bits) => write!(out, "uint{bits}"),
            Number::Half => write!(out, "float16"),
            Number::Float => write!(out, "float"),
            Number::Double => write!(out, "double"),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Number(Number),
    Vector(Number, u32),
    Array(Rc<Type>, u32),
    /// The members are `m0`, `m1` and so on.
    Struct(String, Rc<[Type]>),
}

impl Type {
    pub fn declare(&self, name: &str) -> String {
        match self {
            Type::Number(number) => format!("{number} {name}"),
            Type::Vector(number, length) => format!("vec({number}, {length}) {name}"),
            Type::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Type::Struct(tag, _) => format!("{tag} {name}"),
        }
    }

    /// Whether it is `part`, or has one inside.
    pub fn holds(&self, part: &Type) -> bool {
        match self {
            _ if self == part => true,
            Type::Number(_) | Type::Vector(..) => false,
            Type::Array(element, _) => element.holds(part),
            Type::Struct(_, members) => members.iter().any(|it| it.holds(part)),
        }
    }

    /// Every number inside an object called `name`.
    pub fn leaves(&self, name: &str) -> Vec<(String, Number)> {
        match self {
            Type::Number(number) => vec![(name.into(), *number)],
            Type::Vector(number, length) => (0..*length).map(|index| (format!("{name}[{index}]"), *number)).collect(),
            Type::Array(element, length) => {
                (0..*length).flat_map(|index| element.leaves(&format!("{name}[{index}]"))).collect()
            }
            Type::Struct(_, members) => {
                (0..).zip(members.iter()).flat_map(|(index, it)| it.leaves(&format!("{name}.m{index}"))).collect()
            }
        }
    }
}

pub fn variability(is_uniform: bool) -> &'static str {
    if is_uniform { "uniform" } else { "varying" }
}

/// A variable, or what a pointer points to.
#[derive(Clone)]
pub struct Variable {
    /// An expression that names it.
    pub name: String,
    pub ty: Type,
    pub is_uniform: bool,
    /// False behind a varying pointer.
    pub has_uniform_address: bool,
    pub is_writable: bool,
    /// Whether it is defined in inactive lanes too.
    pub is_whole: bool,
    /// Whether other functions and tasks reach it only if it is passed to them.
    pub is_local: bool,
    /// In a table that independent lanes write, each lane has this many neighbouring elements to itself.
    pub share: Option<u32>,
}

impl Variable {
    pub fn local(name: &str, ty: Type, is_uniform: bool, is_whole: bool) -> Variable {
        let name = name.into();
        Variable {
            name,
            ty,
            is_uniform,
            has_uniform_address: true,
            is_writable: true,
            is_whole,
            is_local: true,
            share: None,
        }
    }

    pub fn gives_uniform(&self) -> bool {
        self.is_uniform && self.has_uniform_address
    }
}

#[derive(Clone, PartialEq)]
pub struct Signature {
    pub result: Number,
    /// Each with whether it is uniform.
    pub params: Vec<(Number, bool)>,
    /// A last parameter that points to a varying number, and how it is declared.
    pub pointer: Option<(Number, &'static str)>,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub signature: Signature,
    /// Whether it is a template, of the type of its result and of an `int`.
    pub is_template: bool,
    /// The most statements that a call runs.
    pub cost: u32,
}
