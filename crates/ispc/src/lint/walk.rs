//! Visits of the checked tree, in the order of the source.

use crate::tree::{Expr, ExprKind, Initialiser, Statement, StatementKind};

pub fn operands(expr: &Expr) -> Vec<&Expr> {
    use ExprKind::*;
    match &expr.kind {
        Constant(_) | LaneIndex | TaskVariable(_) | Local(_) | Global(_) | Function(_) => Vec::new(),
        Temporary(it) | Member(it, _) | Load(it) | Convert(it) | BitCast(it) | Unary(_, it) | Swizzle(it, _) => {
            vec![it]
        }
        Element(a, b) | Store(a, b) | Binary(_, a, b) | Comma(a, b) | Update { address: a, operand: b, .. } => {
            vec![a, b]
        }
        Lanes(all) | Builtin(_, all) => all.iter().collect(),
        Conditional(all) => all.iter().collect(),
        Call(callee, all) => [&**callee].into_iter().chain(all).collect(),
        Launch { counts, task, arguments } => counts.iter().chain([&**task]).chain(arguments).collect(),
        New { count, initialiser } => {
            count.as_deref().into_iter().chain(initialiser.iter().flat_map(|it| values(it))).collect()
        }
    }
}

pub fn values(initialiser: &Initialiser) -> Vec<&Expr> {
    match initialiser {
        Initialiser::Value(value) => vec![value],
        Initialiser::List(parts) => parts.iter().flat_map(values).collect(),
    }
}

/// A statement's own expressions, and the blocks inside it.
pub fn parts(statement: &Statement) -> (Vec<&Expr>, [&[Statement]; 2]) {
    use StatementKind::*;
    match &statement.kind {
        Evaluate(it) | Return(Some(it)) | Delete(it) => (vec![it], [&[]; 2]),
        Declare(_, Some(initialiser)) => (values(initialiser), [&[]; 2]),
        Print(_, all) => (all.iter().collect(), [&[]; 2]),
        If { condition, then, otherwise, .. } => (vec![condition], [then, otherwise]),
        Block(_, body) | Loop(_, body, _) | Unmasked(body) | ForeachActive(_, body) => (Vec::new(), [body, &[]]),
        ForeachUnique(_, it, body) => (vec![it], [body, &[]]),
        Foreach(it) => {
            (it.dimensions.iter().flat_map(|it| [&it.range.start, &it.range.end]).collect(), [&it.body, &[]])
        }
        Declare(_, None) | Return(None) | Exit(_) | Sync | Anchor(_) | Goto(_) => (Vec::new(), [&[]; 2]),
    }
}

/// Each operand comes before what uses it.
pub fn within<'a>(expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
    operands(expr).into_iter().for_each(|it| within(it, visit));
    visit(expr);
}

pub fn statements<'a>(all: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in all {
        visit(statement);
        parts(statement).1.into_iter().for_each(|inner| statements(inner, visit));
    }
}

pub fn expressions<'a>(all: &'a [Statement], visit: &mut impl FnMut(&'a Expr)) {
    statements(all, &mut |statement| parts(statement).0.into_iter().for_each(|it| within(it, visit)));
}

pub fn any_statement(all: &[Statement], test: &impl Fn(&StatementKind) -> bool) -> bool {
    let mut found = false;
    statements(all, &mut |it| found |= test(&it.kind));
    found
}

pub fn unconverted(expr: &Expr) -> &Expr {
    if let ExprKind::Convert(inner) = &expr.kind { unconverted(inner) } else { expr }
}
