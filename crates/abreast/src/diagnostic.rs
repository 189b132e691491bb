//! Diagnostics that stand alone, without the compiler's map of sources.

use std::fmt;

use abreast_base::{SourceMap, Span};

use crate::Severity;

/// An error or a warning. It displays as the command line prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it is an error.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// Where, if the cause lies in a source file.
    pub place: Option<Place>,
    /// Other places that matter, and advice.
    pub notes: Vec<Note>,
    /// All of the above with the source lines, as text that ends in a newline.
    pub rendered: String,
}

/// More about a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The text.
    pub message: String,
    /// None for advice.
    pub place: Option<Place>,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The path, as the user or an `#include` gave it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
}

impl Diagnostic {
    /// A diagnostic that concerns no source line.
    pub fn new(severity: Severity, message: impl Into<String>, colour: bool) -> Diagnostic {
        Diagnostic::resolve(
            &abreast_base::Diagnostic::new(severity, Span::NONE, message),
            &SourceMap::default(),
            colour,
        )
    }

    pub(crate) fn resolve(diagnostic: &abreast_base::Diagnostic, sources: &SourceMap, colour: bool) -> Diagnostic {
        let place =
            |span| sources.location(span).map(|it| Place { file: it.file.into(), line: it.line, column: it.column });
        let notes = diagnostic.notes.iter().map(|note| Note { message: note.message.clone(), place: place(note.span) });
        Diagnostic {
            severity: diagnostic.severity,
            message: diagnostic.message.clone(),
            place: place(diagnostic.span),
            notes: notes.collect(),
            rendered: diagnostic.render(sources, colour),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.rendered.trim_end())
    }
}

/// Why a compilation failed.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// The errors, with the warnings found on the way.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>, colour: bool) -> Error {
        Error { diagnostics: vec![Diagnostic::new(Severity::Error, message, colour)] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|diagnostic| formatter.write_str(&diagnostic.rendered))
    }
}

/// As `Display`, so that `unwrap` and `?` in `main` show the source lines.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Error {}
