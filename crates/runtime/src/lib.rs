//! Runs the tasks and the workgroups of programs compiled by abreast on rayon's threads.
//!
//! A program that uses `launch` needs `ISPCAlloc`, `ISPCLaunch` and `ISPCSync`. To link these, write
//! `use abreast_runtime as _;`. The bindings of a shader call the rest.

#![allow(unsafe_code, reason = "compiled code calls in through the C ABI")]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod checked;
mod pace;
mod pool;
mod ranges;
mod shader;
mod tasks;

#[doc(hidden)]
pub use pace::Pace;
#[doc(hidden)]
pub use pool::while_waiting;
pub use ranges::for_each_range;
pub use shader::{Error, Image, ImageLayout, RawBuffer, RawImage, count_row_pairs, count_workgroups};
pub use tasks::{ISPCAlloc, ISPCLaunch, ISPCSync, TaskFunction};

/// The text of [`checked`], for bindings that need no crate.
#[doc(hidden)]
pub const CHECKED_SOURCE: &str = include_str!("checked.rs");
