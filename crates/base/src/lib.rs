//! Source files, spans, diagnostics and limits. Internal to abreast: no stable interface.

mod span;

pub use span::Span;
