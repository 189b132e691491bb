//! What a host sees of a program. Internal to abreast: no stable interface.
//!
//! An [`Interface`] has the functions, the resources and the types of an ISPC program or of a shader, with their
//! layouts. [`c`], [`rust`] and [`numpy`] each write it in one host's terms. Nothing here knows a source language, a
//! target or any code.

pub mod c;
mod dispatch;
mod layout;
mod model;
mod names;
pub mod numpy;
pub mod rust;
pub mod shader;

pub use dispatch::check_dispatch;
pub use model::{Binding, Enum, Function, Interface, Member, Parameter, Scalar, Struct, Type, Vector};
pub use names::{c_identifier, function_name};
