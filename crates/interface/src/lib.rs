//! What a host sees of a program. Internal to abreast: no stable interface.

pub mod shader;
