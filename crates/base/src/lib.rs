//! Source files, spans, diagnostics and limits. Internal to abreast: no stable interface.

mod diagnostic;
pub mod limits;
mod render;
mod source;
mod span;
mod symbol;

pub use diagnostic::{Diagnostic, Diagnostics, Note, Severity};
pub use source::{FileId, Location, SourceFile, SourceMap};
pub use span::Span;
pub use symbol::Symbol;
