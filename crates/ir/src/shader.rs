//! What ties a shader's variables to the world outside.

/// The part that a global plays in a shader's interface.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Binding { set: u32, binding: u32 },
}
