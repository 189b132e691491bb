//! Generated ISPC programs and shaders, and the comparison of their results when interpreted, when compiled, and when
//! run by a C compiler or a Vulkan driver.

mod compare;
mod glsl;
mod ispc;
mod runner;
mod setup;
mod shrink;
mod tree;

pub use compare::{Failure, Trial, Verdict};
pub use setup::Kind;
