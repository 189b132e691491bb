//! A `foreach` inside another, whose lanes are taken.
//!
//! If it is all that the outer one holds, and its bounds are uniform, the two are one `foreach` of several dimensions.
//! Otherwise each lane counts through it alone, as through a `for`.

use super::Checker;
use super::control::{Construct, only_if};
use super::convert::coerce;
use crate::Result;
use crate::operator::Binary;
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind, Initialiser, Statement, StatementKind};
use crate::types::{Kind, Rate, Scalar, Type};

pub fn is_one_foreach(body: &ast::Statement) -> bool {
    match &body.kind {
        ast::StatementKind::Block(statements) => matches!(&statements[..], [only] if is_one_foreach(only)),
        kind => matches!(kind, ast::StatementKind::Foreach { .. }),
    }
}

impl Checker<'_> {
    pub(super) fn has_uniform_bounds(&mut self, dimensions: &[ast::Dimension]) -> bool {
        let mut bounds = dimensions.iter().flat_map(|it| [&it.start, &it.end]);
        bounds.all(|bound| self.value(bound).is_ok_and(|it| !it.ty.is_varying()))
    }

    pub(super) fn serial_foreach(
        &mut self,
        dimensions: &[ast::Dimension],
        body: &ast::Statement,
    ) -> Result<StatementKind> {
        // No bound sees a variable of its own `foreach`.
        let mut bound = |syntax| {
            let value = self.value(syntax)?;
            let ty = Type::new(Kind::Scalar(Scalar::Int32), Rate::varying_if(value.ty.is_varying()));
            self.convert(value, &ty)
        };
        let bounds: Result<Vec<_>> = dimensions.iter().map(|it| Ok([bound(&it.start)?, bound(&it.end)?])).collect();
        let index = Type::varying(Scalar::Int32);
        let variables: Vec<_> =
            dimensions.iter().map(|it| self.provided_local(it.name, index.with_const(true))).collect();
        let mut statements = self.loop_body(|next| Construct::Foreach { keyword: "foreach", next }, true, body);
        let mut before = Vec::new();
        for (variable, [start, end]) in variables.into_iter().zip(bounds?).rev() {
            let ((start, first), (end, last), span) = (self.hidden_local(start), self.hidden_local(end), body.span);
            before.extend([last, first]);
            let ((counter, declaration), label) = (self.hidden_local(Expr::load(start)), self.context.flow.new_label());
            let (ty, end) = (counter.pointee().clone(), Expr::load(end));
            let compared = if end.ty.is_varying() { &index } else { &ty };
            let is_done =
                Expr::test(Binary::GreaterEqual, coerce(Expr::load(counter.clone()), compared), coerce(end, compared));
            let value = Initialiser::Value(coerce(Expr::load(counter.clone()), &index));
            let operand = Box::new(Expr::integer(1, ty.clone(), span));
            let step =
                ExprKind::Update { operator: Binary::Add, address: Box::new(counter), operand, yields_old: false };
            let mut turn = vec![only_if(is_done, vec![StatementKind::Exit(label).at(span)])];
            turn.push(StatementKind::Declare(variable?, Some(value)).at(span));
            turn.extend(statements.into_iter().chain([StatementKind::Evaluate(Expr::new(step, ty, span)).at(span)]));
            statements = vec![declaration, StatementKind::Loop(label, turn, None).at(span)];
        }
        let all: Vec<Statement> = before.into_iter().rev().chain(statements).collect();
        Ok(StatementKind::Block(self.context.flow.new_label(), all))
    }
}
