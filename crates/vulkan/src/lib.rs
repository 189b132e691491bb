//! A Vulkan driver for compute and transfer, whose shaders abreast compiles for this CPU.
//!
//! # Safety
//! Every `unsafe fn` here trusts its handles and pointers as far as Vulkan's rules of valid usage let a driver.

#![cfg(unix)]
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "the whole crate is a foreign interface")]

mod buffer;
mod commands;
mod descriptors;
mod device;
mod entry;
mod ffi;
mod formats;
mod graphics;
mod image;
mod instance;
mod memory;
mod physical;
mod pipeline;
mod private_data;
mod query;
mod queue;
mod report;
mod sampler;
mod sync;
mod table;
