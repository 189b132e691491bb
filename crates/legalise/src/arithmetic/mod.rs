//! Operations that work lane by lane.

mod byte_pairs;
pub mod divide;
pub mod dot;
pub mod float;
mod fuse;
pub mod half;
pub mod high_product;
mod idioms;
pub mod long;
mod narrow;
pub mod scaled;

pub use byte_pairs::split_byte_pairs;
pub use fuse::fuse;
pub use narrow::narrow;
