//! Functions, resources and their types, as plain data.

use crate::shader::Resource;

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub functions: Vec<Function>,
    /// Those marked `extern "C"`, which the header leaves out.
    pub c_functions: Vec<Function>,
    /// Those that take and give only varying numbers, here as the types of one lane.
    pub elementwise: Vec<Function>,
    /// Those of a shader, in the order of their descriptors.
    pub bindings: Vec<Binding>,
    /// Each comes after those that it holds by value.
    pub structs: Vec<Struct>,
    pub enums: Vec<Enum>,
    pub vectors: Vec<Vector>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub symbol: String,
    /// If `float16` passes by value: the symbol of a version that takes and gives `uint16` in its place.
    pub bits_symbol: Option<String>,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub is_vectorcall: bool,
    /// The symbol of the version that takes its arguments in an array, or after "it" why there can be none.
    pub entry: Option<Result<String, String>>,
    /// What stands above it in the source, if it has an entry.
    pub comment: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: Option<String>,
    pub ty: Type,
    /// Its type then depends on the width.
    pub points_to_varying: bool,
}

/// A resource that has a descriptor.
#[derive(Clone, Debug)]
pub struct Binding {
    pub name: String,
    pub resource: Resource,
    /// What a buffer holds, or the channels of an image. A block that is one array is an array without a length.
    pub contents: Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    pub name: String,
    /// None if the program only declares the struct.
    pub members: Option<Vec<Member>>,
    pub size: u64,
    pub alignment: u32,
    /// Whether C would align it less if it were not told.
    pub is_overaligned: bool,
    /// Whether C would pad it more if it were not told.
    pub is_packed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub offset: u64,
    /// That of a varying member, which is more than C gives an array.
    pub alignment: Option<u32>,
    pub is_padding: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enum {
    pub name: String,
    pub enumerators: Vec<(String, u32)>,
}

/// A uniform short vector. Its size is its alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    pub scalar: Scalar,
    pub length: u32,
    pub alignment: u32,
}

/// A varying value is an array with an element for each lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Enum(String),
    Struct(String),
    Vector(Vector),
    Const(Box<Type>),
    Pointer(Box<Type>),
    Reference(Box<Type>),
    Array(Box<Type>, Option<u64>),
    Function(Vec<Type>, Box<Type>),
}

impl Type {
    /// An array is as constant as its elements.
    pub fn is_const(&self) -> bool {
        match self {
            Type::Array(element, _) => element.is_const(),
            _ => matches!(self, Type::Const(_)),
        }
    }

    pub(crate) fn unqualified(&self) -> &Type {
        if let Type::Const(inner) = self { inner } else { self }
    }

    /// Whether a result of this type is written through a pointer.
    pub fn is_aggregate(&self) -> bool {
        matches!(self.unqualified(), Type::Struct(_) | Type::Vector(_))
    }

    /// Without its arrays and qualifiers.
    pub(crate) fn innermost(&self) -> &Type {
        match self {
            Type::Const(inner) | Type::Array(inner, _) => inner.innermost(),
            _ => self,
        }
    }

    /// The name of the struct that a value of this type holds, itself or as elements.
    pub(crate) fn held_struct(&self) -> Option<&str> {
        if let Type::Struct(name) = self.innermost() { Some(name) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float16,
    Float,
    Double,
}

impl Scalar {
    pub fn bytes(self) -> u32 {
        match self {
            Scalar::Bool | Scalar::Int8 | Scalar::Uint8 => 1,
            Scalar::Int16 | Scalar::Uint16 | Scalar::Float16 => 2,
            Scalar::Int32 | Scalar::Uint32 | Scalar::Float => 4,
            Scalar::Int64 | Scalar::Uint64 | Scalar::Double => 8,
        }
    }

    pub(crate) fn from_ir(scalar: abreast_ir::Scalar, is_signed: bool) -> Scalar {
        let (signed, unsigned) = match (scalar.bits(), scalar.is_float()) {
            (16, true) => return Scalar::Float16,
            (32, true) => return Scalar::Float,
            (_, true) => return Scalar::Double,
            (..=8, _) => (Scalar::Int8, Scalar::Uint8),
            (16, _) => (Scalar::Int16, Scalar::Uint16),
            (32, _) => (Scalar::Int32, Scalar::Uint32),
            _ => (Scalar::Int64, Scalar::Uint64),
        };
        if is_signed { signed } else { unsigned }
    }
}

impl Interface {
    /// None if the struct is only declared.
    pub(crate) fn definition(&self, name: &str) -> Option<&Struct> {
        self.structs.iter().find(|it| it.name == name && it.members.is_some())
    }

    /// What code may assume of the address of a value; 1 where that depends on the target, or is unknown.
    pub(crate) fn alignment(&self, ty: &Type) -> u32 {
        match ty.innermost() {
            Type::Scalar(scalar) => scalar.bytes(),
            Type::Struct(name) => self.definition(name).map_or(1, |it| it.alignment),
            Type::Vector(vector) => vector.alignment,
            _ => 1,
        }
    }

    /// Whether a type is, or ends in, an array without a length.
    pub(crate) fn is_unsized(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(_, length) => length.is_none(),
            Type::Struct(name) => {
                self.definition(name).is_some_and(|it| it.members.iter().flatten().any(|it| self.is_unsized(&it.ty)))
            }
            _ => false,
        }
    }
}
