//! Tests of the library and the command line as their users meet them.

mod cmake;
mod command_line;
mod inputs;
mod library;
mod machine;
mod rust;
mod support;
