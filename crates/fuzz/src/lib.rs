//! Generated ISPC programs, and the comparison of what they print when interpreted, compiled, and compiled as C.

mod compare;
mod generate;
mod shrink;
mod tree;

pub use compare::{Failure, Trial};
