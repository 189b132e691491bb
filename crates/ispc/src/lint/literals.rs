//! Literals that lose digits on their way to a `double`, since one without a suffix is a `float`.

use abreast_base::{Diagnostic, SourceMap};

use super::walk;
use crate::constant::Constant;
use crate::operator::Unary;
use crate::tree::{Expr, ExprKind, Initialiser};
use crate::types::Scalar;

pub fn narrow_literals(initialiser: &Initialiser, sources: &SourceMap) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    walk::values(initialiser)
        .into_iter()
        .for_each(|it| walk::within(it, &mut |it| warnings.extend(narrow_literal(it, sources))));
    warnings
}

pub fn narrow_literal(expr: &Expr, sources: &SourceMap) -> Option<Diagnostic> {
    let (ExprKind::Convert(converted), Some(Scalar::Double)) = (&expr.kind, expr.ty.scalar()) else { return None };
    let literal = if let ExprKind::Unary(Unary::Negate, it) = &converted.kind { it } else { converted };
    let (&ExprKind::Constant(Constant::Float(value)), Some(Scalar::Float)) = (&literal.kind, literal.ty.scalar())
    else {
        return None;
    };
    let text = sources.text(literal.span);
    text.parse::<f64>().ok().filter(|&written| written != value && text.contains(['.', 'e', 'E']))?;
    let warning = Diagnostic::warning(literal.span, format!("`{text}` is a `float`, so this `double` gets {value}"));
    Some(warning.with_help(format!("write `{text}d` for a `double`, or `{text}f` if this is meant")))
}
