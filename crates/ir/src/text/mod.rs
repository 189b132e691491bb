//! The text form. It keeps everything but spans and debug information, and parses back.
//!
//! ```text
//! module lane width 8 pointer 8
//!
//! exported fn @scale(%0: ptr noalias, %1: i32) {
//!   %2 = cast %0 -> generic f32
//!   foreach (%3: i32) from 0:i32, %1 {
//!     %4 = offset %2, %3 -> generic f32
//!     %5: f32 = load %4
//!     %6: f32 = fmul contract %5, 2.0:f32
//!     store %4, %6
//!   }
//!   return
//! }
//! ```
//!
//! An instruction is a line: its results, its name, its attributes and its arguments. A deref ends in the mode and
//! type of its pointee. `^0` is a label, `$0` a struct type, `?:i32` an unspecified value and `<0, 1>:i32x2` a
//! constant whose lanes differ. An empty `yield` and an empty `else` are left out, and `//` starts a comment.

mod parse;
mod parse_inst;
mod print;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

pub use parse::parse;
pub(crate) use print::marked;
pub use tokens::ParseError;
