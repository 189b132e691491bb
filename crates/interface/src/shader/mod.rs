//! A shader's resources, and what a host may say about them.

mod format;
mod resource;
mod settings;

pub use format::{Encoding, Format};
pub use resource::{DataType, Field, Interface, Resource, ResourceKind, Slot};
pub use settings::{Filter, Overlap, ResourceSettings, Sampler, Settings, Wrap};
