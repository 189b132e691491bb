//! An exported function that loops over an array and has nothing varying in it, as when C is pasted in.

use abreast_base::Diagnostic;

use super::walk;
use crate::operator::Binary;
use crate::tree::{Body, Expr, ExprKind, Program, StatementKind};

pub fn check(program: &Program, body: &Body) -> Option<Diagnostic> {
    let mut may_use_lanes = walk::any_statement(&body.statements, &|it| matches!(it, StatementKind::Foreach(_)));
    walk::expressions(&body.statements, &mut |expr| {
        may_use_lanes |= match &expr.kind {
            ExprKind::Call(callee, _) => {
                !matches!(callee.kind, ExprKind::Function(it) if program.functions[it].traits.is_library)
            }
            ExprKind::Launch { .. } => true,
            _ => expr.ty.has_lanes(),
        }
    });
    let mut found = None;
    walk::statements(&body.statements, &mut |statement| {
        let StatementKind::Loop(_, turn, _) = &statement.kind else { return };
        let Some(StatementKind::If { condition, .. }) = turn.first().map(|it| &it.kind) else { return };
        let ExprKind::Binary(Binary::Less | Binary::LessEqual, counter, limit) = &condition.kind else { return };
        let (mut indexes, mut computes) = (false, false);
        // A loop that prints, or that steps an integer such as a seed, is meant to take turns.
        let mut is_serial = walk::any_statement(turn, &|it| matches!(it, StatementKind::Print(..)));
        walk::expressions(&turn[1..], &mut |expr| match &expr.kind {
            ExprKind::Element(_, index) | ExprKind::Binary(Binary::Add, _, index) if expr.ty.pointee().is_some() => {
                walk::within(index, &mut |it| {
                    indexes |= local(it).is_some() && local(it) == local(walk::unconverted(counter))
                });
            }
            ExprKind::Store(address, value) if value.ty.scalar().is_some_and(|it| !it.is_float()) => {
                if let ExprKind::Local(stored) = address.kind {
                    walk::within(value, &mut |it| is_serial |= local(it) == Some(stored));
                }
            }
            ExprKind::Binary(..) | ExprKind::Update { .. } => {
                computes |= expr.ty.scalar().is_some_and(|it| it.is_float())
            }
            _ => {}
        });
        if indexes && computes && !is_serial && local(walk::unconverted(limit)).is_some() {
            found.get_or_insert(condition.span);
        }
    });
    let warning = Diagnostic::performance(
        found.filter(|_| !may_use_lanes)?,
        "this loop never uses the lanes: all its values are `uniform`",
    );
    Some(warning.with_help("write `foreach (i = 0 ... count)`, and drop `uniform` from what differs with `i`"))
}

fn local(expr: &Expr) -> Option<crate::tree::LocalId> {
    let ExprKind::Load(address) = &expr.kind else { return None };
    if let ExprKind::Local(local) = address.kind { Some(local) } else { None }
}
