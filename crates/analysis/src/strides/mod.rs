//! How a value changes from lane to lane. [`Shapes`] finds what holds exactly and everywhere, and the rest build on it.
//!
//! | question | answer |
//! | --- | --- |
//! | Is it uniform, or linear in the lane? | [`Shapes`] |
//! | How far apart are neighbours, in the gang or in each run of its lanes? | [`steps`] |
//! | Do its lanes differ only in low bits that the first has clear? | [`aligned`] |
//! | Would it be linear, or have some other [`Pattern`], behind a scalar test? | [`Guarded`] |
//! | In gang form, what are the lanes' offsets multiples of? | [`Lattice`] |

pub mod aligned;
mod guarded;
mod lattice;
mod pattern;
mod shapes;
mod steps;

pub use guarded::{Derivation, Guarded, short_index};
pub use lattice::Lattice;
pub use pattern::Pattern;
pub use shapes::{Shape, Shapes};
pub use steps::steps;
