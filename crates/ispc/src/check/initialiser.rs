//! Initialisers: values and lists in braces.

use abreast_base::Span;

use super::Checker;
use crate::Result;
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind, Initialiser};
use crate::types::{Kind, Rate, Type};

impl Checker<'_> {
    /// Fills in the missing sizes of an array from the shape of its initialiser.
    pub(super) fn sized_by(&mut self, ty: Type, initialiser: Option<&ast::Initialiser>) -> Result<Type> {
        let (Kind::Array(element, length), Some(ast::Initialiser::List(parts, _))) = (&ty.kind, initialiser) else {
            return Ok(ty);
        };
        let sized = self.sized_by((**element).clone(), parts.first())?;
        if sized != **element {
            for part in &parts[1..] {
                if self.sized_by((**element).clone(), Some(part))? != sized {
                    return self.error(part.span(), "lists of different lengths cannot give an array its size");
                }
            }
        }
        Ok(sized.array(length.or(Some(parts.len() as u32))))
    }

    pub(super) fn initialiser(&mut self, syntax: &ast::Initialiser, ty: &Type) -> Result<Initialiser> {
        match (syntax, &ty.kind) {
            (ast::Initialiser::Expr(expr), Kind::Array(..)) => {
                self.error(expr.span, "the initialiser of an array must be a list in braces")
            }
            (ast::Initialiser::Expr(expr), _) => {
                let operand = self.operand(expr)?;
                Ok(Initialiser::Value(self.pass(operand, ty)?))
            }
            (ast::Initialiser::List(_, span), _) if ty.is_reference() => {
                self.error(*span, format!("a list cannot initialise `{ty}`"))
            }
            (ast::Initialiser::List(parts, span), _) if let Some(length) = ty.length() => {
                if parts.len() > length as usize {
                    return self.error(*span, format!("`{ty}` takes at most {length} values, not {}", parts.len()));
                }
                let parts = parts.iter().enumerate().filter_map(|(index, part)| Some((part, ty.part(index)?)));
                Ok(Initialiser::List(parts.map(|(part, ty)| self.initialiser(part, &ty)).collect::<Result<_>>()?))
            }
            (ast::Initialiser::List(parts, span), _) => self.scalar_list(parts, ty, *span),
        }
    }

    /// One value for all lanes, or one for each.
    fn scalar_list(&mut self, parts: &[ast::Initialiser], ty: &Type, span: Span) -> Result<Initialiser> {
        let width = self.options.target.width as usize;
        if let [only] = parts {
            return self.initialiser(only, ty);
        }
        if !ty.is_varying() || matches!(ty.kind, Kind::Slice(_)) {
            return self.error(span, format!("`{ty}` takes one value, not {}", parts.len()));
        }
        if parts.len() != width {
            return self
                .error(span, format!("`{ty}` takes one value, or one for each of {width} lanes, not {}", parts.len()));
        }
        let lanes = parts.iter().map(|part| match part {
            ast::Initialiser::Expr(expr) => self.value_as(expr, &ty.with_rate(Rate::Uniform)),
            ast::Initialiser::List(_, span) => self.error(*span, "the value of a lane cannot be a list"),
        });
        let lanes = lanes.collect::<Result<_>>()?;
        Ok(Initialiser::Value(Expr::new(ExprKind::Lanes(lanes), ty.with_const(false), span)))
    }
}
