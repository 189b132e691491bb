//! Limits on shaders. Past one, the reader gives an error that names it. docs/shaders.md lists them for users.

/// Invocations in a workgroup.
pub const WORKGROUP_INVOCATIONS: u64 = 1 << 12;
/// Bytes of one variable.
pub const VARIABLE_BYTES: u64 = 1 << 20;
/// Scalars in a value that is loaded, stored or computed whole.
pub const VALUE_SCALARS: u64 = 1 << 16;
/// Instructions and scalars in a shader, with every call replaced by its callee.
pub const INSTRUCTIONS: usize = 2_000_000;
/// Elements in an array of descriptors.
pub const DESCRIPTORS: u64 = 1 << 16;
/// Levels of an image.
pub const IMAGE_LEVELS: u32 = 16;
