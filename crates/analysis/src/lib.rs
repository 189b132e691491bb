//! Every question about a function, answered once. Nothing here changes the IR. Internal to abreast: no stable interface.

mod affine;
mod calls;
pub mod chain;
pub mod cost;
mod idle_lanes;
mod joins;
pub mod loops;
mod overlap;
mod ranges;
mod shapes;

pub use affine::{Affine, Term};
pub use calls::{callees_first, referenced_functions};
pub use idle_lanes::IdleLanes;
pub use joins::Joins;
pub use overlap::{Objects, Overlap, are_equal, is_object, lanes_are_apart};
pub use ranges::{Range, Ranges, range};
pub use shapes::{Shape, Shapes};

use abreast_ir::{Function, InstKind, Region};

/// Roughly how many machine instructions a region makes at a width of one register.
pub fn size(function: &Function, region: Region) -> usize {
    let mut size = 0;
    function.walk(region, &mut |inst| {
        size += match function[inst].kind {
            InstKind::Deref(_) | InstKind::Yield | InstKind::Block | InstKind::Unmasked => 0,
            InstKind::Call(_) | InstKind::CallIndirect(_) => 2 + function[inst].args.len(),
            _ => 1,
        }
    });
    size
}
