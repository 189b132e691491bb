//! Shaders into the IR. Internal to abreast: no stable interface.
//!
//! [`wgsl::compile`] makes SPIR-V, and [`read`] makes lane form of it. The reader trusts nothing
//! in a module, and knows nothing of widths or instruction sets.

mod binary;
mod capabilities;
mod format;

mod header;
pub mod host;
mod index;
mod interface;
pub mod limits;
mod lines;
mod settings;
mod translate;
mod types;
mod usage;
pub mod wgsl;

pub use binary::Spirv;
pub use format::{Encoding, Format};
pub use header::{function_name, header, identifier};
pub use interface::{DataType, Field, Interface, Resource, ResourceKind, Slot};
pub use settings::{Filter, Overlap, ResourceSettings, Sampler, Settings, Wrap};
pub use translate::{MathRoutine, Translation, read};

/// A failure is a message. Its place is that of the instruction being read.
type Result<T> = std::result::Result<T, String>;

fn invalid(what: impl std::fmt::Display) -> String {
    format!("invalid SPIR-V: {what}")
}

fn unsupported(what: impl std::fmt::Display) -> String {
    format!("{what} is not supported")
}
