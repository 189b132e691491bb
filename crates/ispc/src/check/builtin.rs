//! Calls of builtins and of LLVM's intrinsics. Their arguments are not converted.

use abreast_base::{Diagnostic, Span, Symbol};
use abreast_ir::ops::{ShapeRule, Slot};
use abreast_ir::{self as ir, AtomicOp, Op};

use super::Checker;
use super::convert::coerce;
use crate::Result;
use crate::builtin::Builtin;
use crate::syntax::ast::{self, TypeName};
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Rate, Scalar, Type};

/// The first of the arguments' types that the IR knows as `scalar`, so that signedness and pointees carry over.
fn result_like(scalar: ir::Scalar, arguments: &[Expr], rate: Rate) -> Type {
    match arguments.iter().find(|argument| argument.ty.ir() == Some(scalar)) {
        Some(argument) => argument.ty.with_rate(rate),
        None => {
            Scalar::from_ir(scalar).map_or(Type::VOID.address(rate), |scalar| Type::new(Kind::Scalar(scalar), rate))
        }
    }
}

fn joint_rate(arguments: &[Expr]) -> Rate {
    Rate::varying_if(arguments.iter().any(|argument| argument.ty.is_varying()))
}

fn row_result(op: Op, arguments: &[Expr]) -> Option<Type> {
    let row = op.row();
    let row_type = row.row_type(&arguments.iter().map(|argument| argument.ty.ir()).collect::<Option<Vec<_>>>()?)?;
    if row.operands.iter().zip(arguments).any(|(slot, argument)| !slot.is_per_lane() && argument.ty.is_varying()) {
        return None;
    }
    let rate = if row.shape == ShapeRule::Varying { Rate::Varying } else { joint_rate(arguments) };
    Some(match row.result {
        None => Type::VOID,
        Some(Slot::T) => result_like(row_type, arguments, rate),
        Some(Slot::Is(scalar)) => result_like(scalar, arguments, rate),
        Some(Slot::GangT) => result_like(row_type, arguments, Rate::Uniform),
        Some(Slot::Gang(scalar)) => result_like(scalar, arguments, Rate::Uniform),
        Some(Slot::To(_)) => return None,
    })
}

/// The value's type, for a builtin that takes a pointer to one and `operands` more of them.
fn accessed_type(arguments: &[Expr], operands: usize) -> Option<Type> {
    let (pointer, rest) = arguments.split_first()?;
    let Kind::Pointer(object) = &pointer.ty.kind else { return None };
    let scalar = object.ir()?;
    let fits = rest.len() == operands && rest.iter().all(|operand| operand.ty.ir() == Some(scalar));
    let rate = if object.is_varying() { Rate::Varying } else { joint_rate(arguments) };
    fits.then(|| object.with_rate(rate).with_const(false))
}

fn result_of(builtin: &Builtin, arguments: &[Expr]) -> Option<Type> {
    match builtin {
        Builtin::Row(op) => row_result(*op, arguments),
        Builtin::Atomic(op) => accessed_type(arguments, if *op == AtomicOp::CompareExchange { 2 } else { 1 }),
        Builtin::StreamLoad => accessed_type(arguments, 0),
        Builtin::StreamStore => accessed_type(arguments, 1).map(|_| Type::VOID),
        Builtin::Rare => {
            matches!(arguments, [it] if it.ty.scalar() == Some(Scalar::Bool)).then(|| arguments[0].ty.clone())
        }
        Builtin::Assert(_) | Builtin::Intrinsic(_) => None,
    }
}

impl Checker<'_> {
    fn values(&mut self, arguments: &[ast::Expr]) -> Result<Vec<Expr>> {
        arguments.iter().map(|argument| self.value(argument)).collect()
    }

    /// None if `name` is no builtin's.
    pub(super) fn builtin(&mut self, name: Symbol, arguments: &[ast::Expr], span: Span) -> Option<Result<Expr>> {
        if let ("assume", [condition]) = (name.as_str(), arguments)
            && self.lookup(name).is_none()
        {
            let condition = self.value_as(condition, &Type::uniform(Scalar::Bool));
            return Some(
                condition.and_then(|condition| self.apply(name, Builtin::Row(Op::Assume), vec![condition], span)),
            );
        }
        Some(match (name.as_str().strip_prefix("__")?, arguments) {
            ("assert", [ast::Expr { kind: ast::ExprKind::String(text), .. }, condition]) => {
                self.assertion(text, condition, span)
            }
            ("intrinsic", [ast::Expr { kind: ast::ExprKind::String(name), .. }, rest @ ..]) => {
                self.call_intrinsic(&String::from_utf8_lossy(name), rest, span)
            }
            ("alloca", [size]) => self.value_as(size, &Type::uniform(self.size_type())).map(|size| {
                let size = coerce(size, &Type::uniform(Scalar::Int64));
                Expr::new(
                    ExprKind::Builtin(Builtin::Row(Op::StackAlloc), vec![size]),
                    Type::VOID.address(Rate::Uniform),
                    span,
                )
            }),
            (rest, _) => {
                let builtin = Builtin::named(rest.strip_prefix("builtin_")?)?;
                self.values(arguments).and_then(|arguments| self.apply(name, builtin, arguments, span))
            }
        })
    }

    fn apply(&mut self, name: Symbol, builtin: Builtin, arguments: Vec<Expr>, span: Span) -> Result<Expr> {
        let Some(ty) = result_of(&builtin, &arguments) else {
            let types: Vec<String> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
            return self.error(span, format!("`{name}` does not take `({})`", types.join(", ")));
        };
        Ok(Expr::new(ExprKind::Builtin(builtin, arguments), ty, span))
    }

    fn assertion(&mut self, text: &[u8], condition: &ast::Expr, span: Span) -> Result<Expr> {
        let condition = self.condition(condition)?;
        let place = self.sources.location(span).map(|location| location.to_string()).unwrap_or_default();
        let message = [place.as_bytes(), b": Assertion failed: ", text, b" \n"].concat();
        Ok(Expr::new(ExprKind::Builtin(Builtin::Assert(message.into()), vec![condition]), Type::VOID, span))
    }

    pub(super) fn bit_cast(&mut self, ty: &TypeName, operand: &ast::Expr, span: Span) -> Result<Expr> {
        let operand = self.value(operand)?;
        let ty = self.type_name(ty)?.bind(operand.ty.rate).with_const(false);
        let bytes = |ty: &Type| ty.scalar().filter(|&scalar| scalar != Scalar::Bool).map(Scalar::bytes);
        if bytes(&ty).is_none() || bytes(&ty) != bytes(&operand.ty) || operand.ty.is_varying() && !ty.is_varying() {
            return self.error(span, format!("the bits of `{}` do not make `{ty}`", operand.ty));
        }
        Ok(Expr::new(ExprKind::BitCast(Box::new(operand)), ty, span))
    }

    pub(super) fn intrinsic(&mut self, name: Symbol, arguments: &[ast::Expr], span: Span) -> Result<Expr> {
        if !self.options.llvm_intrinsics {
            let error = Diagnostic::error(span, "calls of LLVM's intrinsics are not enabled");
            return self.report(error.with_help("pass `--enable-llvm-intrinsics`"));
        }
        self.call_intrinsic(name.as_str(), arguments, span)
    }

    fn call_intrinsic(&mut self, name: &str, arguments: &[ast::Expr], span: Span) -> Result<Expr> {
        let (arguments, width) = (self.values(arguments)?, self.options.target.width);
        let operands = arguments.iter().map(|Expr { ty, span, .. }| match ty.ir() {
            Some(scalar) => Ok(ir::Type::vector(scalar, if ty.is_varying() { width } else { 1 })),
            None => self.error(*span, format!("an intrinsic takes numbers and pointers, not `{ty}`")),
        });
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let (full_name, parameters, result) = (self.options.resolve_intrinsic)(name, &operands, &self.options.target)
            .or_else(|cause| self.error(span, cause))?;
        let convert = |(argument, to): (Expr, ir::Type)| {
            let ty = result_like(to.scalar, std::slice::from_ref(&argument), Rate::varying_if(to.is_vector()));
            coerce(argument, &ty)
        };
        let arguments: Vec<_> = arguments.into_iter().zip(parameters).map(convert).collect();
        let ty = match result {
            None => Type::VOID,
            Some(ty) if ty.lanes == 1 || ty.lanes == width => {
                result_like(ty.scalar, &arguments, Rate::varying_if(ty.is_vector()))
            }
            Some(ty) => return self.error(span, format!("`{name}` gives {} lanes, but a gang has {width}", ty.lanes)),
        };
        Ok(Expr::new(ExprKind::Builtin(Builtin::Intrinsic(full_name.into()), arguments), ty, span))
    }
}
