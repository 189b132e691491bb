//! The place of an invocation in its dispatch, as values of the IR.

use abreast_ir::{Flags, Value};

/// An axis has fewer than 2³¹ invocations, so arithmetic on positions never wraps.
pub const EXACT: Flags = Flags::NO_WRAP;

/// Where an invocation is. A fragment has only `global`.
#[derive(Clone, Copy)]
pub struct Position {
    pub size: [u32; 3],
    pub samples: u32,
    pub groups: Option<[Value; 3]>,
    pub group: [Value; 3],
    pub local: [Value; 3],
    pub local_index: Value,
    pub global: [Value; 3],
}
