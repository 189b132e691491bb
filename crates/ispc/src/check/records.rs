//! Definitions of structs and enums.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use abreast_base::{Diagnostic, Span, Symbol, limits};

use super::Checker;
use super::names::Entity;
use crate::Result;
use crate::syntax::ast::{self, Attribute, Declaration, Name, Qualifier};
use crate::tree::{Expr, ExprKind};
use crate::types::{Enum, Identity, Kind, Member, Rate, Scalar, Struct, StructBody, Type};

impl Checker<'_> {
    pub(super) fn structure(
        &mut self,
        tag: Option<Name>,
        members: Option<&[Declaration]>,
        attributes: &[Attribute],
    ) -> Result<Type> {
        let known = match (tag, members) {
            (None, _) => None,
            (Some(tag), None) => self.lookup(tag.text),
            (Some(tag), Some(_)) => self.lookup_innermost(tag.text),
        };
        tag.iter().zip(&known).for_each(|(&tag, entity)| self.note_mention(tag, entity));
        let definition = match (known, tag) {
            (Some(Entity::Type(Type { kind: Kind::Struct(definition), .. })), _) => definition,
            (_, tag) => self.declare_struct(tag)?,
        };
        let ty = Type::new(Kind::Struct(definition.clone()), Rate::Unbound);
        let Some(members) = members else { return Ok(ty) };
        let mut body = StructBody { alignment: self.alignment(attributes)?, ..StructBody::default() };
        self.check_attributes(attributes, &ty)?;
        for declaration in members {
            _ = self.add_members(declaration, &mut body);
        }
        if let (Some(tag), Some(_)) = (tag, definition.body()) {
            return self.error(tag.span, format!("the struct `{}` is already defined", tag.text));
        }
        definition.body.replace(Some(Rc::new(body)));
        Ok(ty)
    }

    fn declare_struct(&mut self, tag: Option<Name>) -> Result<Identity<Struct>> {
        let definition = Identity::new(Struct { name: Cell::new(tag.map(|tag| tag.text)), ..Struct::default() });
        self.program.structs.push(definition.clone());
        if let Some(tag) = tag {
            self.declare(tag, Entity::Type(Type::new(Kind::Struct(definition.clone()), Rate::Unbound)))?;
        }
        Ok(definition)
    }

    fn add_members(&mut self, declaration: &Declaration, body: &mut StructBody) -> Result<()> {
        let specifiers = &declaration.specifiers;
        self.forbid(specifiers, &Qualifier::STORAGE, "a member")?;
        if let Some(attribute) = specifiers.attributes.first() {
            return self.error(attribute.name.span, "a member cannot have attributes");
        }
        let base = self.base_type(specifiers)?;
        for (declarator, _) in &declaration.declarators {
            let ty = self.derived_type(base.clone(), specifiers, declarator)?;
            if let Some(name) = declarator.name {
                self.add_member(Member { name: name.text, ty, span: name.span }, body)?;
            }
        }
        Ok(())
    }

    fn add_member(&mut self, member: Member, body: &mut StructBody) -> Result<()> {
        let Member { name, ref ty, span } = member;
        self.note_member(span, &member, ty);
        if let Some(last) = body.members.last().filter(|last| !last.ty.is_complete()) {
            return self.error(last.span, "only the last member may be an array without a size");
        }
        if let Some(&earlier) = body.indices.get(&name) {
            let error = Diagnostic::error(span, format!("the struct already has a member `{name}`"));
            return self.report(error.with_note(body.members[earlier].span, "first declared here"));
        }
        if body.members.is_empty() && matches!(ty.kind, Kind::Array(_, None)) {
            return self.error(span, "an array without a size must follow another member");
        }
        let sized = if let Kind::Array(element, None) = &ty.kind { element } else { ty };
        self.require_size(sized, &format!("the member `{name}`"), span)?;
        let inner = ty.innermost().body().unwrap_or_default();
        let depth = ty.depth() + inner.depth;
        if depth > limits::TYPE_DEPTH {
            return self.error(span, format!("the nesting of types passes the limit of {} levels", limits::TYPE_DEPTH));
        }
        body.leaves += inner.leaves.max(1);
        if body.leaves > limits::MEMBERS {
            return self.error(
                span,
                format!("the struct passes the limit of {} members, nested ones included", limits::MEMBERS),
            );
        }
        let find = |is_own: bool, nested: Option<Symbol>| if is_own { Some(name) } else { nested };
        body.const_member = body.const_member.or(find(ty.is_const, inner.const_member));
        body.uniform_member =
            body.uniform_member.or(find(ty.rate == Rate::Uniform || ty.is_soa(), inner.uniform_member));
        body.varying_member = body.varying_member.or(find(ty.is_varying(), inner.varying_member));
        body.slice_member =
            body.slice_member.or(find(matches!(ty.innermost().kind, Kind::Slice(_)), inner.slice_member));
        body.depth = body.depth.max(depth);
        body.indices.insert(name, body.members.len());
        body.members.push(member);
        Ok(())
    }

    pub(super) fn enumeration(
        &mut self,
        tag: Option<Name>,
        enumerators: Option<&[(Name, Option<ast::Expr>)]>,
    ) -> Result<Type> {
        if let (Some(tag), None) = (tag, enumerators) {
            return match self.lookup(tag.text) {
                Some(Entity::Type(Type { kind: kind @ Kind::Enum(_), .. })) => Ok(Type::new(kind, Rate::Unbound)),
                _ => self.error(tag.span, format!("the enum `{}` is not defined", tag.text)),
            };
        }
        let name = Cell::new(tag.map(|tag| tag.text));
        let definition = Identity::new(Enum { name, enumerators: RefCell::default(), is_signed: Cell::new(false) });
        let ty = Type::new(Kind::Enum(definition.clone()), Rate::Unbound);
        if let Some(tag) = tag {
            self.declare(tag, Entity::Type(ty.clone()))?;
        }
        let mut next = 0;
        for (name, written) in enumerators.unwrap_or_default() {
            let value = written.as_ref().map_or(Ok(next), |expr| self.integer_constant(expr, "an enumerator"));
            let value = value.and_then(|value| self.enumerator(value, name.span)).unwrap_or(0);
            definition.enumerators.borrow_mut().push((name.text, value as u32));
            definition.is_signed.update(|is_signed| is_signed || value < 0);
            // A later enumerator may yet make the enum signed.
            let bits = Expr::integer(value, Type::uniform(Scalar::Int64), name.span);
            let constant = if i32::try_from(value).is_ok() { bits.kind } else { ExprKind::Convert(bits.into()) };
            _ = self.declare(*name, Entity::Value(Expr::new(constant, ty.with_rate(Rate::Uniform), name.span)));
            next = if value == u32::MAX.into() { 0 } else { value + 1 };
        }
        Ok(ty)
    }

    fn enumerator(&mut self, value: i128, span: Span) -> Result<i128> {
        if !(i32::MIN.into()..=u32::MAX.into()).contains(&value) {
            return self.error(span, format!("an enumerator must fit in 32 bits, and {value} does not"));
        }
        Ok(value)
    }
}
