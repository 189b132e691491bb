//! Vulkan shaders: SPIR-V, GLSL and WGSL.
//!
//! [`compile`](crate::compile) takes a shader as it takes an ISPC program. [`load`] makes one that runs in this process,
//! and [`load_interpreted`] one that runs with checks.
//!
//! ```
//! use abreast::shader::{Descriptor, load};
//! use abreast::{Options, Source};
//!
//! let text = "#version 450
//!     layout(local_size_x = 4) in;
//!     layout(binding = 0) buffer Out { uint squares[]; };
//!     void main() { uint i = gl_GlobalInvocationID.x; squares[i] = i * i; }";
//! let kernel = load(&Source::text("squares.comp", text), &Options::default())?;
//! let mut squares = [0; 12];
//! kernel.dispatch(&mut [vec![Descriptor::Buffer(&mut squares)]], [1, 1, 1])?;
//! assert_eq!(squares[8..], 4u32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod explain;
pub(crate) mod front_end;
mod interpreter;
mod kernel;
mod launch;

pub use abreast_interface::shader::{
    Border, Channel, Compare, DataType, Dynamic, Encoding, Field, Filter, Format, Interface, Overlap, Resource,
    ResourceKind, ResourceSettings, Sampler, Settings, Slot, Swizzle, Wrap,
};
pub use abreast_ir::Scalar;
pub use abreast_ir::shader::Stage;

pub(crate) use explain::explain;
pub use kernel::{Kernel, interface, load, load_for_overlap, load_interpreted};
pub use launch::{Descriptor, Extent, Grid, level_sides};

/// The choices that only shaders have.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What a Vulkan program would fix when it makes a pipeline.
    pub settings: Settings,
    /// The size of a subgroup.
    pub width: Width,
    /// The name of the exported function. Without one, it is made from the name of the source.
    pub name: Option<String>,
}

/// How the size of a subgroup is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Width {
    /// For each target, by the estimated cost of several. A shader that can see the size gets the target's own width.
    #[default]
    Cheapest,
    /// It is the target's own width.
    OfTarget,
}
