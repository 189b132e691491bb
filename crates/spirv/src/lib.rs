//! Shaders into the IR. Internal to abreast: no stable interface.
//!
//! [`wgsl::compile`] makes SPIR-V, and [`read`] makes lane form of it. The reader trusts nothing
//! in a module, and knows nothing of hosts, widths or instruction sets.

mod binary;
mod calls;
mod capabilities;
mod cfg;
mod format;
mod index;
pub mod limits;
mod lines;
mod translate;
mod types;
mod usage;
pub mod wgsl;

use abreast_interface::shader::{
    DataType, Declaration, Declarations, DeclaredKind, Encoding, Field, Format, ImageType, Resource, Slot,
};

pub use binary::Spirv;
pub use translate::{MathRoutine, Specialisation, Translation, read};

/// A failure is a message. Its place is that of the instruction being read.
type Result<T> = std::result::Result<T, String>;

fn invalid(what: impl std::fmt::Display) -> String {
    format!("invalid SPIR-V: {what}")
}

fn unsupported(what: impl std::fmt::Display) -> String {
    format!("{what} is not supported")
}
