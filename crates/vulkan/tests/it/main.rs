//! Drives the driver through the real loader, under the validation layer.

#![cfg(target_os = "linux")]
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks, reason = "every call is into Vulkan")]

mod client;
mod compute;
mod descriptors;
mod lifetime;
mod transfer;
