//! What a pointer leads to.

use std::rc::Rc;

use abreast_ir::{Global, Value};

use super::coherence::Coherence;
use crate::types::{Placed, Type};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// The pointee.
    pub ty: Rc<Type>,
    /// Its own type, if the module names it.
    pub type_id: u32,
    pub place: Place,
    pub in_bounds: Value,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    /// A deref.
    Variable(Value),
    /// An element of a resource, or with none a whole array of them.
    Resource {
        resource: usize,
        element: Option<Value>,
    },
    Buffer(Buffer),
}

/// The place at `offset + Σ index × stride` in some memory.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub memory: Memory,
    pub offset: u64,
    /// Each with its stride.
    pub indices: Vec<(Value, u64)>,
    pub placed: Placed,
    pub coherence: Coherence,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory {
    Resource {
        resource: usize,
        element: Value,
    },
    Shared(Global),
    /// What a variable pointer leads into.
    Chosen {
        is_shared: bool,
        key: Value,
    },
    /// What starts at an address, and has no bounds.
    At(Value),
}

impl Buffer {
    pub fn new(memory: Memory, placed: Placed) -> Buffer {
        Buffer { memory, offset: 0, indices: Vec::new(), placed, coherence: Coherence::None }
    }
}

impl Pointer {
    pub fn values(&mut self) -> Vec<&mut Value> {
        let mut values = vec![&mut self.in_bounds];
        match &mut self.place {
            Place::Variable(deref) => values.push(deref),
            Place::Resource { element, .. } => values.extend(element),
            Place::Buffer(Buffer { memory, indices, .. }) => {
                if let Memory::Resource { element: value, .. } | Memory::Chosen { key: value, .. } | Memory::At(value) =
                    memory
                {
                    values.push(value);
                }
                values.extend(indices.iter_mut().map(|(index, _)| index));
            }
        }
        values
    }
}
