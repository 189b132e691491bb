//! The range of one dimension of a `foreach`, whose index is an `int32` whatever its bounds are.

use super::Checker;
use super::convert::coerce;
use crate::Result;
use crate::operator::{Binary, Unary};
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind, Range};
use crate::types::{Kind, Scalar, Type};

const NARROW: Type = Type::uniform(Scalar::Int32);
const WIDE: Type = Type::uniform(Scalar::Int64);

impl Checker<'_> {
    pub(super) fn foreach_range(&mut self, syntax: &ast::Dimension) -> Result<Range> {
        let (start, end) = (self.bound(&syntax.start), self.bound(&syntax.end));
        let (start, end) = (start?, end?);
        if start.ty == NARROW && end.ty == NARROW {
            return Ok(Range { start, end, too_long: None });
        }
        let place = self.sources.location(end.span).map(|location| location.to_string()).unwrap_or_default();
        let message = format!("{place}: the range of this `foreach` does not fit its `int32` index\n");
        Ok(Range { start: coerce(start, &WIDE), end: coerce(end, &WIDE), too_long: Some(message.into_bytes()) })
    }

    /// An `int32` if that holds every value that the bound may have, and else an `int64`.
    fn bound(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        let value = self.value(syntax)?;
        let wide = match value.ty.kind {
            _ if value.ty.is_varying() => return self.convert(value, &NARROW),
            Kind::Scalar(Scalar::Int64 | Scalar::Uint64) => coerce(value, &WIDE),
            Kind::Scalar(Scalar::Uint32) => without_wrapping(value),
            _ => return self.convert(value, &NARROW),
        };
        match self.evaluator().integer(&wide).map(i32::try_from) {
            Some(Ok(constant)) => Ok(Expr::integer(constant, NARROW, wide.span)),
            Some(Err(_)) => self.error(wide.span, "this bound does not fit the `int32` index of a `foreach`"),
            None => Ok(wide),
        }
    }
}

/// Computes a `uint32` in 64 bits, so that `0 ... count - 1` is empty for a count of 0, and `-radius` is negative.
fn without_wrapping(value: Expr) -> Expr {
    let again = |operand: Box<Expr>| Box::new(without_wrapping(*operand));
    let kind = match value.kind {
        ExprKind::Binary(operator @ (Binary::Add | Binary::Subtract | Binary::Multiply), left, right) => {
            ExprKind::Binary(operator, again(left), again(right))
        }
        ExprKind::Unary(Unary::Negate, operand) => ExprKind::Unary(Unary::Negate, again(operand)),
        ExprKind::Convert(operand) if operand.ty.scalar().is_some_and(Scalar::is_signed) => ExprKind::Convert(operand),
        _ => return coerce(value, &WIDE),
    };
    Expr::new(kind, WIDE, value.span)
}
