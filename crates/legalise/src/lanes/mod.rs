//! Operations that move values between lanes.

pub mod compress;
pub mod counters;
pub mod network;
pub mod reduce;
pub mod shuffle;
pub mod spill;
