//! From the code of one invocation to a function that runs workgroups. Internal to abreast: no stable interface.
//!
//! One file is one pass, and `pipeline.rs` shows their order. All but `heap.rs` work on lane form; none knows SPIR-V.
//! The result exports `void NAME(const void *bindings, const void *grid, uint64_t first, uint64_t count)`.

mod atomics;
mod barriers;
mod bounds;
mod entry;
mod fragment;
mod heap;
mod link;
mod pipeline;
mod schedule;
mod surgery;
mod system_values;
mod variables;
mod width;

pub use heap::move_to_heap;
pub use link::link;
pub use pipeline::{PASSES, Prepared, for_interpreter};
pub use width::{Candidate, Choice, choose};

/// Bytes of shared memory and of variables that live across barriers, in one workgroup.
pub const WORKGROUP_BYTES: u64 = 16 << 20;
