//! From the code of one invocation to a function that runs workgroups. Internal to abreast: no stable interface.
//!
//! `pipeline.rs` names the passes and shows their order. All but `heap.rs` work on lane form; none knows SPIR-V.
//! The result exports `void NAME(const void *bindings, const void *grid, uint64_t first, uint64_t count)`.

mod atomics;
mod barriers;
mod bindings;
mod bounds;
mod cooperation;
mod copies;
mod descriptors;
mod division;
mod edit;
mod entry;
mod fragment;
mod globals;
pub mod heap;
mod images;
mod implicit_params;
mod known_bounds;
mod link;
mod pipeline;
mod position;
mod schedule;
mod system_values;
mod variables;
mod width;

pub use bindings::Bindings;
pub use link::link;
pub use pipeline::{Lowered, PASSES, Prepared, WORKGROUPS};
pub use width::{Candidate, Choice, choose};

/// Bytes of shared memory and of variables that live across barriers, in one workgroup.
pub const WORKGROUP_BYTES: u64 = 16 << 20;
