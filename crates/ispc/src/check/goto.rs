//! Replaces `goto` with structured control flow.
//!
//! A uniform variable holds the label being sought. `goto` sets it and starts the function's body again, and
//! statements are skipped until the label clears it.
//!
//! ```text
//! a; goto x; b; x: c;     loop { again: { if !sought { a; sought = x; exit again; b }
//!                                         if sought == x { sought = 0 }
//!                                         if !sought { c }
//!                                         exit loop } }
//! ```

use std::ops::Range;

use abreast_base::Span;
use rustc_hash::FxHashMap;

use super::Checker;
use super::control::only_if;
use crate::Result;
use crate::operator::Binary;
use crate::tree::{Expr, ExprKind, Label, Statement, StatementKind};
use crate::types::{Scalar, Type};

const NUMBER: Type = Type::uniform(Scalar::Int32);
const TRUTH: Type = Type::uniform(Scalar::Bool);

pub fn structure(checker: &mut Checker, statements: Vec<Statement>) -> Result<Vec<Statement>> {
    let mut labels: Vec<_> = checker.context.flow.named_labels.drain().collect();
    if labels.is_empty() {
        return Ok(statements);
    }
    // In the order written, so that the labels within any statement have consecutive numbers.
    labels.sort_by_key(|(_, named)| (named.order, named.label.0));
    for (name, named) in &labels {
        match (named.first_use, named.definition) {
            (Some(span), None) => return checker.error(span, format!("this function has no label `{name}`")),
            (Some(span), _) if named.is_in_foreach => {
                return checker.error(span, "`goto` cannot enter a `foreach` loop");
            }
            _ => {}
        }
    }
    let used = labels.iter().filter(|(_, named)| named.first_use.is_some());
    let (sought, declaration) = checker.hidden_local(number(0));
    let (again, end) = (checker.context.flow.new_label(), checker.context.flow.new_label());
    let mut rewriter =
        Rewriter { numbers: used.map(|(_, named)| named.label).zip(1..).collect(), next: 1, sought, again };
    let mut body = rewriter.list(statements);
    body.push(StatementKind::Exit(end).at(Span::NONE));
    let body = vec![StatementKind::Block(again, body).at(Span::NONE)];
    // Variables keep their values when the body starts again.
    let declarations =
        checker.context.body.locals.keys().map(|local| StatementKind::Declare(local, None).at(Span::NONE));
    Ok(declarations.chain([declaration, StatementKind::Loop(end, body, None).at(Span::NONE)]).collect())
}

fn number(value: u32) -> Expr {
    Expr::integer(value, NUMBER, Span::NONE)
}

struct Rewriter {
    numbers: FxHashMap<Label, u32>,
    /// The number of the first label not yet passed.
    next: u32,
    sought: Expr,
    again: Label,
}

impl Rewriter {
    fn seek(&self, value: u32) -> Statement {
        let store = ExprKind::Store(Box::new(self.sought.clone()), Box::new(number(value)));
        StatementKind::Evaluate(Expr::new(store, NUMBER, Span::NONE)).at(Span::NONE)
    }

    fn compare(&self, operator: Binary, value: u32) -> Expr {
        Expr::test(operator, Expr::load(self.sought.clone()), number(value))
    }

    fn seeks(&self, labels: Range<u32>) -> Expr {
        Expr::test(
            Binary::LogicalAnd,
            self.compare(Binary::GreaterEqual, labels.start),
            self.compare(Binary::Less, labels.end),
        )
    }

    /// A list without labels is never entered while one is sought.
    fn list(&mut self, statements: Vec<Statement>) -> Vec<Statement> {
        let (mut output, mut plain) = (Vec::new(), Vec::new());
        for statement in statements {
            let first = self.next;
            let statement = self.statement(statement);
            if self.next == first {
                plain.push(statement);
                continue;
            }
            output.push(only_if(self.compare(Binary::Equal, 0), std::mem::take(&mut plain)));
            let is_entered =
                Expr::test(Binary::LogicalOr, self.compare(Binary::Equal, 0), self.seeks(first..self.next));
            output.push(only_if(is_entered, vec![statement]));
        }
        if output.is_empty() {
            return plain;
        }
        output.push(only_if(self.compare(Binary::Equal, 0), plain));
        output
    }

    fn statement(&mut self, Statement { mut kind, span }: Statement) -> Statement {
        match &mut kind {
            StatementKind::Anchor(label) if self.numbers.contains_key(label) => {
                self.next += 1;
                return self.seek(0);
            }
            StatementKind::Anchor(label) => kind = StatementKind::Block(*label, Vec::new()),
            StatementKind::Goto(label) => {
                let jump = vec![self.seek(self.numbers[label]), StatementKind::Exit(self.again).at(span)];
                return only_if(Expr::integer(1, TRUTH, span), jump);
            }
            StatementKind::If { condition, then, otherwise, .. } => self.branches(condition, then, otherwise),
            StatementKind::Foreach(foreach) => self.rewrite(&mut foreach.body),
            StatementKind::Block(_, body)
            | StatementKind::Loop(_, body, _)
            | StatementKind::Unmasked(body)
            | StatementKind::ForeachActive(_, body)
            | StatementKind::ForeachUnique(_, _, body) => self.rewrite(body),
            _ => {}
        }
        kind.at(span)
    }

    fn rewrite(&mut self, statements: &mut Vec<Statement>) {
        *statements = self.list(std::mem::take(statements));
    }

    /// While a label is sought, its place decides the branch.
    fn branches(&mut self, condition: &mut Expr, then: &mut Vec<Statement>, otherwise: &mut Vec<Statement>) {
        let first = self.next;
        self.rewrite(then);
        let labels_of_then = first..self.next;
        self.rewrite(otherwise);
        if self.next != first {
            let as_written = Expr::test(Binary::LogicalAnd, self.compare(Binary::Equal, 0), condition.clone());
            *condition = Expr::test(Binary::LogicalOr, self.seeks(labels_of_then), as_written);
        }
    }
}
