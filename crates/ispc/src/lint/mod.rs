//! Warnings of code that compiles, and that its author is unlikely to mean.
//!
//! Each looks only for the plain form of its mistake, so that code which is right stays quiet.

mod lanes;
mod literals;
mod scalar_loops;
mod spread;
mod walk;

use abreast_base::{Diagnostic, SourceMap, Span};
pub use literals::narrow_literals;

use crate::tree::{Body, Function, Program, StatementKind};

#[derive(Default)]
pub struct Findings {
    pub warnings: Vec<Diagnostic>,
    /// The updates of uniform variables that seem meant to count lanes.
    pub counters: Vec<Span>,
}

pub fn function(program: &Program, function: &Function, body: &Body, sources: &SourceMap) -> Findings {
    let mut findings = Findings::default();
    walk::expressions(&body.statements, &mut |expr| findings.warnings.extend(literals::narrow_literal(expr, sources)));
    lanes::check(program, body, sources, &mut findings);
    let is_loop = |kind: &StatementKind| matches!(kind, StatementKind::Loop(..));
    if function.traits.is_export && walk::any_statement(&body.statements, &is_loop) {
        findings.warnings.extend(scalar_loops::check(program, body));
    }
    findings
}
