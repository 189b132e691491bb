//! The optimiser, and widening from lane form to gang form. Internal to abreast: no stable interface.
//!
//! One file is one pass, and `registry.rs` names them and gives their order. Nothing here knows a source language or LLVM.

mod aligned_indices;
pub mod clone;
mod common_arguments;
mod constant_globals;
mod counted_checks;
mod dead_code;
mod hoist_loads;
pub mod inline;
mod inline_policy;
mod interleave;
mod invariant_loads;
mod join_loads;
mod last_lanes;
mod linear_indices;
mod merge_stores;
mod needless_unmasked;
mod pack;
mod pipeline;
mod promote;
mod registry;
mod relax_masks;
mod reuse_loads;
mod simplify;
mod skip_further;
mod small_strides;
mod speculate;
mod split_aggregates;
mod unit;
mod unroll;
mod version;
mod widen;

pub use abreast_analysis::{Shape, Shapes};
use abreast_target::Target;
pub use pipeline::{compile, compile_with, optimise, run_alone};
pub use registry::PASSES;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Its width counts only once the module has one.
    pub target: Target,
    /// False for `-O0`, which keeps variables where a debugger can see them.
    pub optimise: bool,
    /// Spend no size on speed, as `-O1` asks.
    pub small: bool,
    pub unroll: bool,
    /// No array has 2³¹ elements, as in a shader.
    pub short_arrays: bool,
}
