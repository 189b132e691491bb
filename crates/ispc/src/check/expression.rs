//! Expressions: the way in, and the kinds that have no file of their own.

use abreast_base::{Span, Symbol};

use super::Checker;
use super::names::Entity;
use super::operand::{Operand, Origin, Overloads};
use crate::syntax::ast::{self, ExprKind as Syntax, Name, TemplateArgument, TypeName};
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Rate, Scalar, Type};
use crate::{Reported, Result};

impl Checker<'_> {
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let operand = self.operand(expr)?;
        self.load(operand)
    }

    pub(super) fn value_as(&mut self, expr: &ast::Expr, ty: &Type) -> Result<Expr> {
        let operand = self.operand(expr)?;
        self.pass(operand, ty)
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.value(expr)?;
        self.truth(value)
    }

    /// An expression that is there for its effects alone.
    pub(super) fn effects(&mut self, expr: &ast::Expr) -> Result<Expr> {
        match self.operand(expr)? {
            Operand::Place(place) => Ok(place.address),
            other => self.load(other),
        }
    }

    /// Checks every expression, even after one has failed.
    pub(super) fn operands(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Operand>> {
        exprs.iter().map(|expr| self.operand(expr)).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn operand(&mut self, expr: &ast::Expr) -> Result<Operand> {
        let span = expr.span;
        match &expr.kind {
            Syntax::Literal(value, scalar) => {
                Ok(Expr::new(ExprKind::Constant(*value), Type::uniform(*scalar), span).into())
            }
            Syntax::Null => Ok(Expr::integer(0, Type::VOID.address(Rate::Uniform), span).into()),
            Syntax::String(_) => self.error(span, "a string can only be the format of `print`"),
            Syntax::Name(name, arguments) => self.named(*name, arguments.as_deref(), span),
            Syntax::Intrinsic(name, arguments) => self.intrinsic(*name, arguments, span).map(Operand::Value),
            Syntax::Unary(operator, operand) => self.unary(*operator, operand, span),
            Syntax::Binary(operator, left, right) => self.binary(*operator, left, right, span),
            Syntax::Assign(operator, left, right) => self.assign(*operator, left, right, span),
            Syntax::Step { operator, is_postfix, operand } => self.step(*operator, *is_postfix, operand, span),
            Syntax::Comma(left, right) => self.comma(left, right, span).map(Operand::Value),
            Syntax::Conditional(operands) => self.conditional(operands, span).map(Operand::Value),
            Syntax::AddressOf(operand) => self.operand(operand).and_then(|operand| self.address_of(operand, span)),
            Syntax::Deref(pointer) => self.value(pointer).and_then(|pointer| self.deref(pointer, span)),
            Syntax::Index(base, index) => self.index(base, index, span),
            Syntax::Member { base, member, is_arrow } => self.member(base, *member, *is_arrow, span),
            Syntax::Call(callee, arguments) => self.call(callee, arguments, span),
            Syntax::Launch { counts, task, arguments } => {
                self.launch(counts, task, arguments, span).map(Operand::Value)
            }
            Syntax::Cast(ty, operand) => self.explicit_cast(ty, operand, span),
            Syntax::BitCast(ty, operand) => self.bit_cast(ty, operand, span).map(Operand::Value),
            Syntax::SizeOfType(ty) => self.type_name(ty).and_then(|ty| self.size_of(&ty.bind(Rate::Varying), span)),
            Syntax::SizeOf(operand) => self.operand(operand).and_then(|operand| self.size_of(&operand.ty(), span)),
            Syntax::New(new) => self.allocation(new, span).map(Operand::Value),
        }
    }

    fn named(&mut self, name: Symbol, arguments: Option<&[TemplateArgument]>, span: Span) -> Result<Operand> {
        let entity = self.lookup(name);
        // The span may go on over a template's arguments.
        let own = Span { end: span.end.min(span.start + name.as_str().len() as u32), ..span };
        entity.iter().for_each(|entity| self.note_mention(Name { text: name, span: own }, entity));
        match entity {
            Some(Entity::Value(value)) => Ok(Expr { span, ..value }.into()),
            Some(Entity::Local(local)) => {
                Ok(self.variable(ExprKind::Local(local), &self.context.body.locals[local].ty, span))
            }
            Some(Entity::Global(global)) => {
                Ok(self.variable(ExprKind::Global(global), &self.program.globals[global].variable.ty, span))
            }
            Some(Entity::Functions(callees)) => {
                let template_arguments = arguments.map(|arguments| self.template_arguments(arguments)).transpose()?;
                Ok(Operand::Functions(Overloads { name: Name { text: name, span }, callees, template_arguments }))
            }
            Some(Entity::Type(_)) => self.error(span, format!("`{name}` is a type, not a value")),
            Some(Entity::Faulty) => Err(Reported),
            None => self.undeclared(name, span),
        }
    }

    fn comma(&mut self, left: &ast::Expr, right: &ast::Expr, span: Span) -> Result<Expr> {
        let (left, right) = (self.effects(left)?, self.value(right)?);
        let ty = right.ty.clone();
        Ok(Expr::new(ExprKind::Comma(Box::new(left), Box::new(right)), ty, span))
    }

    fn explicit_cast(&mut self, ty: &TypeName, operand: &ast::Expr, span: Span) -> Result<Operand> {
        let (ty, operand) = (self.type_name(ty)?, self.operand(operand)?);
        if let Kind::Reference(referent) = &ty.kind {
            let address = self.viewed(operand, referent)?;
            let address = self.cast(address, &(**referent).clone().address(Rate::Uniform))?;
            return Ok(Operand::at(Expr { span, ..address }, Origin::Reference));
        }
        let value = self.load_for(operand, &ty)?;
        let ty = ty.bind(value.ty.rate);
        Ok(self.cast(Expr { span, ..value }, &ty)?.computed().into())
    }

    /// The address of what a cast to a reference sees as a `referent`: the operand's own memory, wherever that can be.
    fn viewed(&mut self, operand: Operand, referent: &Type) -> Result<Expr> {
        let Operand::Place(place) = &operand else { return self.bind_reference(operand, referent, false) };
        let (own, layouts) = (place.ty(), &self.program.layouts);
        let is_too_small = own.is_complete() && referent.is_complete() && layouts.size(&own) < layouts.size(referent);
        let is_variable = matches!(place.address.kind, ExprKind::Local(_) | ExprKind::Global(_));
        match place.address.ty.rate {
            Rate::Uniform if !(referent.is_const && is_variable && is_too_small) => Ok(operand.into_address()),
            Rate::Varying if referent.is_const && !is_too_small => {
                Ok(Operand::from(self.load(operand)?).into_address())
            }
            _ => self.bind_reference(operand, referent, false),
        }
    }

    fn size_of(&mut self, ty: &Type, span: Span) -> Result<Operand> {
        let size = self.require_size(ty.referent(), "the operand of `sizeof`", span)?;
        let scalar = if size > u32::MAX.into() { Scalar::Uint64 } else { self.size_type() };
        Ok(Expr::integer(size, Type::uniform(scalar), span).computed().into())
    }

    fn allocation(&mut self, new: &ast::New, span: Span) -> Result<Expr> {
        let rate = Rate::varying_if(!new.is_uniform);
        let ty = self.type_name(&new.ty)?.bind(Rate::Uniform);
        if ty.is_reference() {
            return self.error(span, "`new` cannot make a reference");
        }
        self.require_size(&ty, "the operand of `new`", span)?;
        let count_type = Type::new(Kind::Scalar(Scalar::integer(self.options.target.pointer_bytes(), false)), rate);
        let count = new.count.as_ref().map(|count| self.value_as(count, &count_type)).transpose()?;
        let value_type = if new.is_uniform { ty.clone() } else { ty.with_rate(Rate::Varying) };
        if let (Some(member), Some(_), false) =
            (ty.body().and_then(|it| it.uniform_member), &new.initialiser, new.is_uniform)
        {
            return self
                .error(span, format!("a varying `new` cannot initialise `{ty}`, whose member `{member}` is uniform"));
        }
        let initialiser = new.initialiser.as_ref().map(|syntax| self.initialiser(syntax, &value_type)).transpose()?;
        let kind = ExprKind::New { count: count.map(Box::new), initialiser: initialiser.map(Box::new) };
        Ok(Expr::new(kind, ty.pointer(rate), span))
    }
}
