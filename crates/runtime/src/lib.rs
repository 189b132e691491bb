//! Runs the tasks of programs compiled by abreast on rayon's thread pool.
//!
//! A program that uses `launch` needs `ISPCAlloc`, `ISPCLaunch` and `ISPCSync`. To link these, write
//! `use abreast_runtime as _;`.

#![allow(unsafe_code, reason = "compiled code calls in through the C ABI")]

mod tasks;

pub use tasks::{ISPCAlloc, ISPCLaunch, ISPCSync, TaskFunction};
