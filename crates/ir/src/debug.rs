//! What a debugger is told of variables and their source types.

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugType(u32);
entity_impl!(DebugType, "type");

/// Types may form cycles through pointers.
#[derive(Clone, Debug, PartialEq)]
pub enum DebugTypeData {
    Base {
        name: String,
        bytes: u64,
        encoding: Encoding,
    },
    /// `None` points to `void`.
    Pointer(Option<DebugType>),
    Array {
        element: DebugType,
        length: u64,
        bytes: u64,
    },
    /// A varying scalar or a short vector.
    Vector {
        element: DebugType,
        length: u64,
        bytes: u64,
    },
    Struct {
        name: String,
        bytes: u64,
        members: Vec<DebugMember>,
    },
    Enum {
        name: String,
        bytes: u64,
        enumerators: Vec<(String, i64)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DebugMember {
    pub name: String,
    pub offset: u64,
    pub ty: DebugType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DebugVariable {
    pub name: String,
    pub ty: DebugType,
    /// For a parameter, its position from 1.
    pub parameter: Option<u32>,
}
