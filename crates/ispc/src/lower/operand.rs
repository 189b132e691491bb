//! Where the value of an expression is: in values of the IR, or in memory.

use abreast_ir::{Value, Values};

use crate::types::Type;

#[derive(Clone)]
pub struct Address {
    pub deref: Value,
    /// Which of the values in `soa<>` data is meant.
    pub slice: Option<Value>,
    pub ty: Type,
}

/// The value of an expression.
#[derive(Clone)]
pub enum Operand {
    /// See [`parts`](super::types::parts). `void` has none.
    Parts(Values),
    /// An aggregate, to be read before anything else is evaluated. Its rate is that of the memory, not the expression.
    Memory(Address),
    /// An aggregate in memory that nothing else names.
    Fresh(Address),
}

/// The lanes that a store writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    Active,
    /// For memory that is new, at a uniform address.
    All,
}

impl Address {
    pub fn new(deref: Value, ty: &Type) -> Address {
        Address { deref, slice: None, ty: ty.clone() }
    }

    /// A scalar of `soa<>` data is an array, unless one of its values is meant.
    pub fn is_aggregate(&self) -> bool {
        self.ty.is_aggregate() || self.ty.is_soa() && self.slice.is_none()
    }

    /// The address as the value of a pointer.
    pub fn parts(&self) -> Values {
        [self.deref].into_iter().chain(self.slice).collect()
    }
}
