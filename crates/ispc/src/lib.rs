//! The ISPC front end.

pub mod stdlib;
