//! Tests of the library and the command line as their users meet them.

mod assembly;
mod cmake;
mod command_line;
mod debugging;
mod dispatch;
mod editor;
mod fork;
mod inputs;
mod intrinsics;
mod language;
mod library;
mod linking;
mod machine;
mod math;
mod partitions;
mod platforms;
mod rust;
#[cfg(feature = "shaders")]
mod shaders;
mod structs;
mod support;
mod tutorial;
mod web;
