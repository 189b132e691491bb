//! Mistakes between the lanes of a gang, which all read before any of them writes.

use abreast_base::{Diagnostic, SourceMap};
use rustc_hash::FxHashSet;

use super::spread::{Spread, Sum, Values, integer, loaded_local, text};
use super::{Findings, walk};
use crate::operator::Binary;
use crate::tree::{Body, Expr, ExprKind, LocalId, Program, Statement, StatementKind};

/// No gang is wider.
const MOST_LANES: i128 = 64;

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    /// The innermost `if` that only some lanes enter.
    branch: Option<&'a Statement>,
    /// The index that the lanes spread along.
    index: Option<LocalId>,
    /// Whether a branch may leave only lanes that cannot meet, as in a red-black sweep.
    is_thinned: bool,
}

struct Linter<'a> {
    values: Values<'a>,
    body: &'a Body,
    sources: &'a SourceMap,
    findings: &'a mut Findings,
    /// What the body of the `foreach` has read so far.
    reads: Vec<(&'a Expr, Sum)>,
    /// The variables that some index uses, as the top of a stack does.
    subscripts: FxHashSet<LocalId>,
}

pub fn check<'a>(program: &'a Program, body: &'a Body, sources: &'a SourceMap, findings: &'a mut Findings) {
    let mut subscripts = FxHashSet::default();
    walk::expressions(&body.statements, &mut |expr| match &expr.kind {
        ExprKind::Element(_, index) | ExprKind::Binary(Binary::Add, _, index) if expr.ty.pointee().is_some() => {
            walk::within(index, &mut |it| {
                subscripts.extend(if let ExprKind::Local(it) = it.kind { Some(it) } else { None })
            });
        }
        _ => {}
    });
    Linter { values: Values::of(program, body), body, sources, findings, reads: Vec::new(), subscripts }
        .block(&body.statements, Place::default());
}

/// The address and the addend of `a += b`, `a++` or `a = a + b`.
fn increment(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match &expr.kind {
        ExprKind::Update { operator: Binary::Add | Binary::Subtract, address, operand, .. } => Some((address, operand)),
        ExprKind::Store(address, value) => {
            let ExprKind::Binary(Binary::Add | Binary::Subtract, old, operand) = &walk::unconverted(value).kind else {
                return None;
            };
            matches!(&walk::unconverted(old).kind, ExprKind::Load(it) if text(it) == text(address))
                .then_some((address, operand))
        }
        _ => None,
    }
}

impl<'a> Linter<'a> {
    fn block(&mut self, statements: &'a [Statement], mut place: Place<'a>) {
        for statement in statements {
            let ((own, blocks), mut inner) = (walk::parts(statement), place);
            own.into_iter().for_each(|it| walk::within(it, &mut |it| self.expression(it, place)));
            match &statement.kind {
                StatementKind::Evaluate(expr) => _ = self.counter(expr, place),
                // The lanes take turns.
                StatementKind::ForeachActive(..) | StatementKind::ForeachUnique(..) => continue,
                StatementKind::If { condition, .. } if condition.ty.is_varying() => {
                    if matches!(&condition.kind, ExprKind::Binary(Binary::Equal, a, b) if [a, b].iter().any(|it| self.values.spread(it) == Spread::Apart))
                    {
                        continue;
                    }
                    let is_range = matches!(&condition.kind, ExprKind::Binary(operator, a, _) if operator.is_comparison() && loaded_local(a).is_some_and(|it| Some(it) == place.index));
                    (inner.branch, inner.is_thinned) = (Some(statement), place.is_thinned || !is_range);
                    let leaves =
                        |it: &[Statement]| matches!(it.last().map(|it| &it.kind), Some(StatementKind::Exit(_)));
                    place.is_thinned |= !is_range && blocks.into_iter().any(leaves);
                }
                StatementKind::Foreach(foreach) => {
                    self.reads.clear();
                    inner = Place {
                        index: foreach.dimensions.last().map(|it| it.variable).filter(|_| !foreach.is_tiled),
                        ..Place::default()
                    };
                }
                StatementKind::Unmasked(_) => inner = Place::default(),
                _ => {}
            }
            blocks.into_iter().for_each(|it| self.block(it, inner));
        }
    }

    fn expression(&mut self, expr: &'a Expr, place: Place) {
        let (ExprKind::Load(address) | ExprKind::Store(address, _) | ExprKind::Update { address, .. }) = &expr.kind
        else {
            return;
        };
        if !address.ty.is_varying() || address.pointee().has_lanes() {
            return;
        }
        let sum = place.index.and_then(|index| self.values.sum(address, index)).filter(|it| it.index_count == 1);
        if let ExprKind::Load(_) = expr.kind {
            self.reads.extend(sum.map(|sum| (expr, sum)).filter(|_| self.reads.len() < 256));
        } else if let Some(written) = sum.filter(|_| !place.is_thinned) {
            let is_behind = |(_, it): &&(_, Sum)| {
                it.terms == written.terms && (1..MOST_LANES).contains(&(written.constant - it.constant))
            };
            let Some(&(read, _)) = self.reads.iter().find(is_behind) else { return };
            let message = format!(
                "`{}` is read before the lane that stores it has done so, unlike in a serial loop",
                self.sources.text(read.span)
            );
            let help = "for a running sum use `exclusive_scan_add`; else store to another array, or use a `for` with a `uniform` index";
            self.findings
                .warnings
                .push(Diagnostic::warning(read.span, message).with_note(expr.span, "stored here").with_help(help));
        } else if increment(expr).is_some() && self.values.spread(address) == Spread::Data {
            let help = "use `atomic_add_local(&element, amount)`, or put the statement in `foreach_active`";
            let warning =
                Diagnostic::warning(expr.span, "where several lanes update the same element, only one of them counts");
            self.findings.warnings.push(warning.with_help(help));
        }
    }

    fn counter(&mut self, expr: &Expr, place: Place) -> Option<()> {
        let ((address, step), branch) = (increment(expr)?, place.branch?);
        let is_uniform =
            !address.ty.is_varying() && !address.pointee().has_lanes() && address.pointee().scalar().is_some();
        (is_uniform && integer(step).is_some()).then_some(())?;
        if let ExprKind::Local(local) = address.kind {
            let declared = self.body.locals[local].span;
            let is_inside = walk::parts(branch)
                .1
                .iter()
                .any(|it| walk::any_statement(it, &|it| matches!(it, StatementKind::Declare(it, _) if *it == local)));
            (!self.subscripts.contains(&local) && !is_inside && declared != abreast_base::Span::NONE).then_some(())?;
        }
        // What the branch also reads or sets counts its turns.
        let (own, mut uses) = (text(address), 0);
        walk::expressions(std::slice::from_ref(branch), &mut |it| match &it.kind {
            ExprKind::Load(other) | ExprKind::Store(other, _) | ExprKind::Update { address: other, .. }
                if other.ty == address.ty =>
            {
                uses += usize::from(text(other) == own)
            }
            _ => {}
        });
        (uses == 1 + usize::from(matches!(expr.kind, ExprKind::Store(..)))).then_some(())?;
        let message = format!(
            "`{}` is `uniform`, so this happens once for the gang, however many lanes take the branch",
            self.sources.text(address.span)
        );
        let help =
            "to count the lanes, add `popcnt(lanemask())`, or count in a varying variable and end with `reduce_add`";
        self.findings.warnings.push(Diagnostic::warning(expr.span, message).with_help(help));
        self.findings.counters.push(expr.span);
        Some(())
    }
}
