//! Calls of functions, of overloaded operators and of tasks.

use abreast_base::{Diagnostic, Span, Symbol};

use super::Checker;
use super::names::{Callee, Entity};
use super::operand::{Operand, Origin, Overloads};
use super::overload::function_pointer;
use crate::syntax::ast::{self, Name};
use crate::tree::{Expr, ExprKind};
use crate::types::{Convention, Kind, Rate, Scalar, Type};
use crate::{Reported, Result};

/// A call whose function is chosen and whose arguments are converted.
struct Call {
    function: Expr,
    arguments: Vec<Expr>,
    result: Type,
    convention: Convention,
}

impl Checker<'_> {
    pub(super) fn call(&mut self, callee: &ast::Expr, arguments: &[ast::Expr], span: Span) -> Result<Operand> {
        if let ast::ExprKind::Name(name, None) = callee.kind
            && let Some(builtin) = self.builtin(name, arguments, span)
        {
            return builtin.map(Operand::Value);
        }
        let (callee, arguments) = (self.operand(callee), self.operands(arguments));
        self.plain_call(callee?, arguments?, span)
    }

    fn plain_call(&mut self, callee: Operand, arguments: Vec<Operand>, span: Span) -> Result<Operand> {
        let Call { function, arguments, mut result, convention } = self.prepare_call(callee, arguments, span)?;
        if convention == Convention::Task {
            return self.error(span, "a task cannot be called; `launch` it");
        }
        if !result.is_void() {
            self.require_size(&result, "the result of this call", span)?;
        }
        let is_reference = result.is_reference();
        if is_reference {
            result = result.referent().clone().address(Rate::Uniform);
        }
        if function.ty.is_varying() {
            result = result.with_rate(Rate::Varying);
        }
        let call = Expr::new(ExprKind::Call(Box::new(function), arguments), result, span);
        Ok(if is_reference { Operand::at(call, Origin::Reference) } else { call.into() })
    }

    fn prepare_call(&mut self, callee: Operand, operands: Vec<Operand>, span: Span) -> Result<Call> {
        let (function, defaults) = match callee {
            Operand::Functions(overloads) => {
                let id = self.resolve(&overloads, &operands, span)?;
                let Name { text, span: whole } = overloads.name;
                let own = Span { end: whole.end.min(whole.start + text.as_str().len() as u32), ..whole };
                self.note_callee(Name { text, span: own }, Callee::Function(id));
                let function = &self.program.functions[id];
                let defaults =
                    function.parameters.iter().skip(operands.len()).map_while(|it| it.default.clone()).collect();
                (Expr::new(ExprKind::Function(id), function_pointer(function.signature.clone()), span), defaults)
            }
            other => (self.load(other)?, Vec::new()),
        };
        let Some(signature) = function.ty.pointee().and_then(Type::signature).cloned() else {
            return self.error(function.span, format!("cannot call `{}`, which is no function", function.ty));
        };
        let (given, wanted) = (operands.len(), signature.parameters.len());
        if given + defaults.len() != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            return self.error(span, format!("this function takes {wanted} argument{plural}, not {given}"));
        }
        let passed =
            operands.into_iter().zip(&signature.parameters).map(|(operand, parameter)| match &parameter.kind {
                Kind::Reference(referent) => self.bind_reference(operand, referent, true),
                _ => self.pass(operand, parameter),
            });
        let arguments = passed.chain(defaults.into_iter().map(Ok)).collect::<Result<_>>()?;
        Ok(Call { function, arguments, result: signature.result.clone(), convention: signature.convention })
    }

    fn operator_overloads(&mut self, symbol: &str, span: Span) -> Result<Option<Overloads>> {
        let name = Name { text: Symbol::intern(&format!("operator{symbol}")), span };
        match self.lookup(name.text) {
            Some(Entity::Functions(callees)) => Ok(Some(Overloads { name, callees, template_arguments: None })),
            Some(_) => Err(Reported),
            None => Ok(None),
        }
    }

    pub(super) fn has_operator(&mut self, symbol: &str, operands: &[Operand]) -> bool {
        let overloads = self.operator_overloads(symbol, Span::NONE).ok().flatten();
        overloads.is_some_and(|overloads| !self.best_candidates(&overloads, operands).is_empty())
    }

    pub(super) fn call_operator(&mut self, symbol: &str, operands: Vec<Operand>, span: Span) -> Result<Operand> {
        let Some(overloads) = self.operator_overloads(symbol, span)? else {
            let types: Vec<String> = operands.iter().map(|operand| format!("`{}`", operand.ty())).collect();
            let error = Diagnostic::error(span, format!("`{symbol}` cannot apply to {}", types.join(" and ")));
            return self.report(error.with_help(format!("define `operator{symbol}`")));
        };
        self.plain_call(Operand::Functions(overloads), operands, span)
    }

    pub(super) fn launch(
        &mut self,
        counts: &[ast::Expr],
        task: &ast::Expr,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Result<Expr> {
        let ty = Type::uniform(Scalar::Int32);
        let mut count =
            |axis: usize| counts.get(axis).map_or(Ok(Expr::integer(1, ty.clone(), span)), |it| self.value_as(it, &ty));
        let counts = Box::new([count(0)?, count(1)?, count(2)?]);
        let (task, arguments) = (self.operand(task), self.operands(arguments));
        let Call { function, arguments, convention, .. } = self.prepare_call(task?, arguments?, span)?;
        if convention != Convention::Task || function.ty.is_varying() {
            return self.error(span, "`launch` needs a `task` function, or a uniform pointer to one");
        }
        self.context.body.launches_tasks = true;
        Ok(Expr::new(ExprKind::Launch { counts, task: Box::new(function), arguments }, Type::VOID, span))
    }
}
