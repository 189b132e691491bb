//! Every question about a function, answered once. Nothing here changes the IR. Internal to abreast: no stable interface.

mod accumulators;
mod affine;
mod calls;
mod idle_lanes;
mod joins;
pub mod loops;
mod overlap;
mod ranges;
mod strides;

pub use accumulators::{Accumulation, fusable_product};
pub use affine::{Affine, Term, without_constant};
pub use calls::{callees_first, referenced_functions};
pub use idle_lanes::IdleLanes;
pub use joins::Joins;
pub use overlap::{Objects, Overlap, are_equal, is_object, lanes_are_apart};
pub use ranges::{Range, Ranges, range};
pub use strides::aligned::{self, Split};
pub use strides::{Derivation, Guarded, Lattice, Pattern, Shape, Shapes, short_index, steps};
