//! Why a program stopped.

use std::fmt;

use abreast_base::{Diagnostic, Span};

/// Callers beyond these are left out of a report.
const REPORTED_CALLERS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    OutOfBounds,
    Uninitialised,
    Division,
    Race,
    PartialBarrier,
    /// Any other undefined behaviour, such as a broken `assume` or a call through a bad pointer.
    Undefined,
    /// The program ended itself, as after a failed `assert`.
    Abort,
    /// Too many steps, too much memory, or calls nested too deeply.
    Limit,
    /// The interpreter cannot run this program, or cannot write its output.
    Unsupported,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// With the lane, the mask and the values in its notes, and then the callers.
    pub diagnostic: Box<Diagnostic>,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        Fault { kind, diagnostic: Box::new(Diagnostic::error(Span::NONE, message)) }
    }

    pub(crate) fn in_lane(mut self, lane: usize) -> Fault {
        self.diagnostic.message += &format!(", in lane {lane}");
        self
    }

    pub(crate) fn with_note(self, span: Span, message: impl Into<String>) -> Fault {
        Fault { diagnostic: Box::new(self.diagnostic.with_note(span, message)), ..self }
    }

    pub fn with_values(self, name: &str, values: String) -> Fault {
        self.with_note(Span::NONE, format!("{name}: {values}"))
    }

    /// Gives the fault its place, from the instruction that is running in each function, innermost first.
    pub(crate) fn at(mut self, mut spans: impl Iterator<Item = Span>) -> Fault {
        if self.diagnostic.span == Span::NONE {
            self.diagnostic.span = spans.next().unwrap_or_default();
        }
        spans.take(REPORTED_CALLERS).fold(self, |fault, span| fault.with_note(span, "called from here"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut facts = self.diagnostic.notes.iter().filter(|note| note.span == Span::NONE);
        out.write_str(&self.diagnostic.message)?;
        facts.try_for_each(|note| write!(out, "; {}", note.message))
    }
}

impl std::error::Error for Fault {}
