//! A shader's resources, and what a host may say about them.

mod declaration;
mod format;
mod resource;
mod sampler;
mod settings;

pub use declaration::{Declaration, Declarations, DeclaredKind, ImageType};
pub use format::{Encoding, Format};
pub use resource::{DataType, Dynamic, Field, Interface, Resource, ResourceKind, Slot};
pub use sampler::{Border, Channel, Compare, Filter, Sampler, Swizzle, Wrap};
pub use settings::{Overlap, ResourceSettings, Settings};
