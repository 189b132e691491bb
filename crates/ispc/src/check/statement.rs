//! Statements: the way in, and those that do not branch.

use abreast_base::Span;

use super::Checker;
use super::convert::coerce;
use super::operand::{Operand, Origin};
use crate::syntax::ast::{self, StatementKind as Syntax};
use crate::tree::{Expr, Statement, StatementKind};
use crate::types::{Kind, Type};
use crate::{Reported, Result};

impl Checker<'_> {
    /// Checks statements in a scope of their own.
    pub(super) fn block(&mut self, statements: &[ast::Statement]) -> Vec<Statement> {
        let mut output = Vec::new();
        self.append_block(statements, &mut output);
        output
    }

    pub(super) fn branch(&mut self, statement: &ast::Statement) -> Vec<Statement> {
        self.block(std::slice::from_ref(statement))
    }

    fn append_block(&mut self, statements: &[ast::Statement], output: &mut Vec<Statement>) {
        self.scoped(|checker| {
            for statement in statements {
                if checker.diagnostics.is_full() {
                    break;
                }
                _ = checker.statement(statement, output);
            }
        });
    }

    pub(super) fn statement(&mut self, statement: &ast::Statement, output: &mut Vec<Statement>) -> Result<()> {
        let span = statement.span;
        let kind = match &statement.kind {
            Syntax::Declaration(declaration) => return self.declaration(declaration, output),
            Syntax::Block(statements) => {
                self.append_block(statements, output);
                return Ok(());
            }
            Syntax::Labelled(labels, statement) => {
                output.extend(
                    labels
                        .iter()
                        .filter_map(|label| self.label(label).ok())
                        .map(|it| StatementKind::Anchor(it).at(span)),
                );
                return self.statement(statement, output);
            }
            Syntax::Loop(syntax) => self.scoped(|checker| checker.serial_loop(syntax, output))?,
            Syntax::Switch(selector, body) => self.switch(selector, body)?,
            Syntax::If { condition, then, otherwise, is_coherent } => {
                self.branches(condition, then, otherwise.as_deref(), *is_coherent)?
            }
            Syntax::Foreach { dimensions, is_tiled, unroll, body } => {
                self.scoped(|checker| checker.foreach(dimensions, *is_tiled, *unroll, body))?
            }
            Syntax::ForeachActive(name, body) => self.scoped(|checker| checker.foreach_active(*name, body))?,
            Syntax::ForeachUnique(name, values, body) => {
                self.scoped(|checker| checker.foreach_unique(*name, values, body))?
            }
            Syntax::Unmasked(statements) => self.unmasked(statements, output),
            Syntax::Break => self.exit_break(span)?,
            Syntax::Continue => self.exit_continue(span)?,
            Syntax::Goto(name) => self.goto(*name)?,
            Syntax::Return(value) => self.return_statement(value.as_ref(), span)?,
            Syntax::Expr(expr) => StatementKind::Evaluate(self.effects(expr)?),
            Syntax::Print(format, arguments) => self.print(format, arguments, span)?,
            Syntax::Delete(pointer) => self.delete(pointer)?,
            Syntax::Sync => StatementKind::Sync,
        };
        output.push(kind.at(span));
        Ok(())
    }

    fn return_statement(&mut self, value: Option<&ast::Expr>, span: Span) -> Result<StatementKind> {
        self.note_return(span)?;
        let ty = self.program.functions[self.context.function.ok_or(Reported)?].signature.result.clone();
        let Some(value) = value else {
            return if ty.is_void() {
                Ok(StatementKind::Return(None))
            } else {
                self.error(span, format!("this must return `{ty}`"))
            };
        };
        let value = match self.operand(value)? {
            Operand::Value(value) if ty.is_void() && value.ty.is_void() => value,
            operand if ty.is_void() => return self.error(operand.span(), "a `void` function cannot return a value"),
            Operand::Place(place) if place.origin != Origin::Temporary && !place.address.ty.is_varying() => {
                self.pass(Operand::Place(place), &ty)?
            }
            operand if ty.is_reference() => {
                return self.error(operand.span(), "a returned reference must refer to an lvalue that all lanes share");
            }
            operand => self.pass(operand, &ty)?,
        };
        Ok(StatementKind::Return(Some(value)))
    }

    fn print(&mut self, format: &[u8], arguments: &[ast::Expr], span: Span) -> Result<StatementKind> {
        let values =
            self.operands(arguments)?.into_iter().map(|operand| self.printable(operand)).collect::<Result<Vec<_>>>()?;
        let texts: Vec<Vec<u8>> = format.split(|&byte| byte == b'%').map(<[u8]>::to_vec).collect();
        if texts.len() != values.len() + 1 {
            let (holes, given) = (texts.len() - 1, values.len());
            return self.error(
                span,
                format!("`print` needs one value for each `%`: the format has {holes}, the call {given}"),
            );
        }
        Ok(StatementKind::Print(texts, values))
    }

    fn printable(&mut self, operand: Operand) -> Result<Expr> {
        let value = self.load(operand)?;
        match (&value.ty.kind, value.ty.scalar()) {
            (Kind::Pointer(_), _) => Ok(value),
            (_, Some(scalar)) => {
                let ty = Type::new(Kind::Scalar(scalar), value.ty.rate);
                Ok(coerce(value, &ty))
            }
            _ => self.error(value.span, format!("`print` takes numbers, `bool` and pointers, not `{}`", value.ty)),
        }
    }

    fn delete(&mut self, pointer: &ast::Expr) -> Result<StatementKind> {
        let pointer = self.value(pointer)?;
        if pointer.ty.pointee().is_none() {
            return self.error(pointer.span, format!("`delete` needs a pointer, not `{}`", pointer.ty));
        }
        Ok(StatementKind::Delete(pointer))
    }
}
