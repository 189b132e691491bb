//! Limits on shaders. Past one, the reader gives an error that names it. docs/shaders.md lists them for users.

/// Invocations in a workgroup.
pub const WORKGROUP_INVOCATIONS: u64 = 1 << 12;
/// Bytes of one variable.
pub const VARIABLE_BYTES: u64 = 1 << 20;
/// Scalars in a value that is computed whole.
pub const VALUE_SCALARS: u64 = 1 << 16;
/// Instructions and scalars in a shader.
pub const INSTRUCTIONS: usize = 2_000_000;
