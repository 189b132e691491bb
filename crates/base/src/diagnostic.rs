//! Errors and warnings as values.

use rustc_hash::FxHashSet;

use crate::{Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    /// Right but slow code, such as a gather.
    Performance,
}

/// More about a diagnostic: a second place, or with `Span::NONE` a line of advice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

/// A message starts in lower case, has no full stop, and puts the user's words in `backticks`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity, span, message: message.into(), notes: Vec::new() }
    }

    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, span, message)
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, span, message)
    }

    pub fn performance(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Performance, span, message)
    }

    /// Points at a second place, such as an earlier definition.
    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.notes.push(Note { span, message: message.into() });
        self
    }

    /// Says what to do.
    pub fn with_help(self, message: impl Into<String>) -> Diagnostic {
        self.with_note(Span::NONE, message)
    }
}

/// The diagnostics of one run, in the order reported. Repeats are dropped, as are errors past `limits::ERRORS`.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: FxHashSet<(Span, String)>,
    errors: usize,
    /// Warnings that start within a span are dropped: all of them, or those of one severity.
    silenced: Vec<(Span, Option<Severity>)>,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if diagnostic.severity == Severity::Error {
            self.errors += 1;
        } else if self.is_silenced(&diagnostic) {
            return;
        }
        if self.errors <= limits::ERRORS && self.seen.insert((diagnostic.span, diagnostic.message.clone())) {
            self.list.push(diagnostic);
        }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.push(Diagnostic::error(span, message));
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        self.push(Diagnostic::warning(span, message));
    }

    /// Drops later warnings that start within `span`: those of one severity, or all.
    pub fn silence(&mut self, span: Span, severity: Option<Severity>) {
        self.silenced.push((span, severity));
    }

    fn is_silenced(&self, diagnostic: &Diagnostic) -> bool {
        self.silenced.iter().any(|&(span, severity)| {
            (span.start..span.end).contains(&diagnostic.span.start)
                && severity.is_none_or(|it| it == diagnostic.severity)
        })
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Errors reported so far, dropped ones included: compare two counts to learn whether a step failed.
    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether further errors would be dropped, so that there is no point in going on.
    pub fn is_full(&self) -> bool {
        self.errors >= limits::ERRORS
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.list.iter()
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}
