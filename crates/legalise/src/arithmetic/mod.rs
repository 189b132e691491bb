//! Operations that work lane by lane.

pub mod divide;
pub mod dot;
pub mod float;
pub mod half;
mod narrow;

pub use narrow::narrow;
