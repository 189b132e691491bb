//! The optimiser, and widening from lane form to gang form. Internal to abreast: no stable interface.
//!
//! One file is one pass, and `pipeline.rs` shows their order. Nothing here knows a source language or LLVM.

pub mod clone;
mod common_arguments;
mod constant_globals;
mod counted_checks;
mod dead_code;
mod inline;
mod inline_policy;
mod interleave;
mod linear_indices;
mod merge_stores;
mod needless_unmasked;
mod pipeline;
mod promote;
mod relax_masks;
mod reuse_loads;
mod simplify;
mod skip_further;
mod speculate;
mod split_aggregates;
mod unroll;
mod version;
mod widen;

pub use abreast_analysis::{Shape, Shapes};
pub use pipeline::{Observer, PASSES, compile, inline_all, optimise, tidy};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// False for `-O0`, which keeps variables where a debugger can see them.
    pub optimise: bool,
    /// Spend no size on speed, as `-O1` asks.
    pub small: bool,
    pub unroll: bool,
    /// No array has 2³¹ elements, as in a shader.
    pub short_arrays: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { optimise: true, small: false, unroll: true, short_arrays: false }
    }
}
