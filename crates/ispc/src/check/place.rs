//! Lvalues: variables, members, elements and what pointers point to.

use abreast_base::{Diagnostic, Span};

use super::Checker;
use super::convert::coerce;
use super::names::suggest;
use super::operand::{Operand, Origin, Place};
use crate::Result;
use crate::operator::Binary;
use crate::syntax::ast::{self, Name};
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Rate, Scalar, Type};

/// The type of the address of a part, of type `part`, of the object at `base`.
fn part_address(base: &Type, part: Type, rate: Rate) -> Type {
    match (&base.kind, &part.kind) {
        (Kind::Slice(_), Kind::Struct(_) | Kind::Array(..) | Kind::Vector(..) | Kind::Slice(_)) => {
            Type::new(Kind::Slice(part.into()), rate)
        }
        (Kind::Slice(_), _) => part.with_rate(Rate::Uniform).address(rate),
        _ => part.address(rate),
    }
}

fn element_address(base: Expr, element: Type, index: Expr, span: Span) -> Expr {
    let ty = part_address(&base.ty, element, Rate::varying_if(base.ty.is_varying() || index.ty.is_varying()));
    Expr::new(ExprKind::Element(Box::new(base), Box::new(index)), ty, span)
}

impl Checker<'_> {
    pub(super) fn variable(&self, address: ExprKind, ty: &Type, span: Span) -> Operand {
        Operand::named(Expr::new(address, ty.clone().address(Rate::Uniform), span), Origin::Object)
    }

    pub(super) fn load(&mut self, operand: Operand) -> Result<Expr> {
        let place = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Functions(overloads) => return self.function_address(&overloads, None),
            Operand::Place(place) => place,
        };
        let span = place.address.span;
        if let Some(constant) = self.constant_at(&place) {
            return Ok(Expr { span, ..constant.clone() });
        }
        if let Kind::Array(element, _) = &place.address.pointee().kind {
            let element = (**element).clone();
            return self.decay(place.address, element);
        }
        let ty = self.whole_type(&place)?;
        let is_gather =
            place.address.ty.is_varying() && matches!(place.address.kind, ExprKind::Element(..) | ExprKind::Binary(..));
        if let Some(member) = ty.body().and_then(|body| body.uniform_member).filter(|_| is_gather) {
            return self
                .error(span, format!("lanes cannot each load their own `{ty}`: its member `{member}` is uniform"));
        }
        Ok(Expr::new(ExprKind::Load(Box::new(place.address)), ty, span))
    }

    /// The value of a `const` variable, if it is known at compile time.
    pub(super) fn constant_at(&self, place: &Place) -> Option<&Expr> {
        match place.address.kind {
            ExprKind::Local(local) => self.context.body.locals[local].constant.as_ref(),
            ExprKind::Global(global) => self.program.globals[global].variable.constant.as_ref(),
            _ => None,
        }
    }

    fn decay(&mut self, array: Expr, element: Type) -> Result<Expr> {
        let span = array.span;
        if matches!(array.ty.kind, Kind::Slice(_)) {
            return self.error(span, "an array within `soa<>` data cannot become a pointer");
        }
        let ty = element.clone().pointer(array.ty.rate);
        Ok(coerce(element_address(array, element, Expr::integer(0, Type::uniform(Scalar::Int32), span), span), &ty))
    }

    /// The type of the value at a place that is read or written as a whole.
    fn whole_type(&mut self, place: &Place) -> Result<Type> {
        let (ty, span) = (place.ty().with_const(false), place.address.span);
        let object = place.address.pointee();
        if ty.is_soa() && ty.body().is_none() {
            return self.error(span, format!("`{object}` cannot be used as a whole; index it"));
        }
        if !ty.is_complete() {
            self.require_size(&ty, "this", span)?;
        }

        Ok(ty)
    }

    /// The address that an assignment writes to, and the type of the value that it needs.
    pub(super) fn assignable(&mut self, operand: Operand) -> Result<(Expr, Type)> {
        let span = operand.span();
        let place = match operand {
            Operand::Place(place) if place.origin != Origin::Temporary => place,
            _ => return self.error(span, "this is no lvalue, so it cannot be assigned to"),
        };
        let object = place.address.pointee();
        if object.is_const || matches!(object.kind, Kind::Array(..)) {
            return self.error(span, format!("cannot assign to `{object}`"));
        }
        if let Some(member) = object.body().and_then(|body| body.const_member) {
            return self.error(span, format!("cannot assign to `{object}`, since its member `{member}` is `const`"));
        }
        let ty = self.whole_type(&place)?;
        Ok((place.address, ty))
    }

    pub(super) fn address_of(&mut self, operand: Operand, span: Span) -> Result<Operand> {
        match operand {
            Operand::Functions(_) => Ok(operand),
            Operand::Place(Place { address, origin: Origin::Object | Origin::Reference }) => {
                Ok(Expr { span, ..address }.into())
            }
            _ => self.error(span, "this is no lvalue, so it has no address"),
        }
    }

    pub(super) fn deref(&mut self, pointer: Expr, span: Span) -> Result<Operand> {
        match pointer.ty.pointee().map(|pointee| &pointee.kind) {
            Some(Kind::Function(_)) => Ok(pointer.into()),
            Some(Kind::Void) => self.error(span, "cannot dereference a pointer to `void`"),
            Some(_) => Ok(Operand::at(Expr { span, ..pointer }, Origin::Object)),
            None => self.error(span, format!("cannot dereference `{}`, which is no pointer", pointer.ty)),
        }
    }

    /// Converts an index or an offset to a signed integer of 32 or 64 bits.
    pub(super) fn index_value(&mut self, index: Expr) -> Result<Expr> {
        let is_wide = |scalar: Scalar| scalar.bytes() == 8 || index.ty.kind == Kind::Scalar(Scalar::Uint32);
        match index.ty.scalar() {
            Some(scalar) => {
                let scalar = if is_wide(scalar) {
                    Scalar::integer(self.options.target.pointer_bytes(), true)
                } else {
                    Scalar::Int32
                };
                let ty = index.ty.with_component(scalar);
                Ok(coerce(index, &ty))
            }
            None => self.error(index.span, format!("an index must be a number, not `{}`", index.ty)),
        }
    }

    pub(super) fn index(&mut self, base: &ast::Expr, index: &ast::Expr, span: Span) -> Result<Operand> {
        let (base, index) = (self.operand(base), self.value(index));
        let (base, index) = (base?, self.index_value(index?)?);
        let ty = if let Operand::Place(place) = &base { place.address.pointee().clone() } else { base.ty() };
        let is_sliced = matches!(&base, Operand::Place(place) if matches!(place.address.ty.kind, Kind::Slice(_)));
        let Some(element) = ty.element().filter(|element| is_sliced || !(element.is_soa() && element.body().is_some()))
        else {
            let pointer = self.load(base)?;
            if pointer.ty.pointee().is_none() {
                return self
                    .error(span, format!("cannot index `{}`: it is no array, short vector or pointer", pointer.ty));
            }
            let address = self.offset_pointer(Binary::Add, pointer, index, span)?;
            return self.deref(address, span);
        };
        if let (Some(length), Some(at)) = (ty.length(), self.evaluator().integer(&index))
            && !(0..=length.into()).contains(&at)
        {
            self.warn(index.span, format!("the index {at} is outside `{ty}`"));
        }
        let Place { address, origin } = base.into_place();
        Ok(Operand::at(element_address(address, element, index, span), origin.of_part()))
    }

    pub(super) fn member(&mut self, base: &ast::Expr, name: Name, is_arrow: bool, span: Span) -> Result<Operand> {
        let mut base = self.operand(base)?;
        if is_arrow {
            let pointer = self.load(base)?;
            if pointer.ty.pointee().is_none() {
                let error = Diagnostic::error(span, format!("`->` needs a pointer, not `{}`", pointer.ty));
                return self.report(error.with_help("use `.`"));
            }
            base = self.deref(pointer, span)?;
        }
        let ty = base.ty();
        match &ty.kind {
            Kind::Struct(_) => self.struct_member(base.into_place(), name, span),
            Kind::Vector(scalar, length) => self.components(base, *scalar, *length, name, span),
            _ => {
                let error = Diagnostic::error(name.span, format!("`{ty}` has no members"));
                self.report(if ty.pointee().is_some() && !is_arrow { error.with_help("use `->`") } else { error })
            }
        }
    }

    fn struct_member(&mut self, Place { address, origin }: Place, name: Name, span: Span) -> Result<Operand> {
        let ty = address.pointee();
        let Some(body) = ty.body() else {
            return self.error(name.span, format!("`{ty}` is declared but not defined, so it has no members"));
        };
        let Some(&index) = body.indices.get(&name.text) else {
            self.offer_members(name.text, ty);
            let error = Diagnostic::error(name.span, format!("`{ty}` has no member `{}`", name.text));
            return self.report(suggest(error, name.text, body.members.iter().map(|member| member.name)));
        };
        let own = ty.member(&body.members[index]);
        self.note_member(name.span, &body.members[index], &own);
        let ty = part_address(&address.ty, own, address.ty.rate);
        Ok(Operand::named(Expr::new(ExprKind::Member(Box::new(address), index), ty, span), origin.of_part()))
    }

    /// `v.x`, or a swizzle such as `v.zyx`.
    fn components(&mut self, vector: Operand, scalar: Scalar, length: u32, name: Name, span: Span) -> Result<Operand> {
        let position =
            |letter| ["xyzw", "rgba", "uv"].iter().find_map(|set| set.find(letter)).filter(|&at| at < length as usize);
        let Some(indices) = name.text.as_str().chars().map(position).collect::<Option<Vec<usize>>>() else {
            return self.error(name.span, format!("`{}` has no component `{}`", vector.ty(), name.text));
        };
        if let [index] = indices[..] {
            let Place { address, origin } = vector.into_place();
            let element = Type { kind: Kind::Scalar(scalar), ..address.pointee().clone() };
            let index = Expr::integer(index as u32, Type::uniform(Scalar::Int32), span);
            return Ok(Operand::at(element_address(address, element, index, span), origin.of_part()));
        }
        let vector = self.load(vector)?;
        let ty = Type::new(Kind::Vector(scalar, indices.len() as u32), vector.ty.rate);
        Ok(Expr::new(ExprKind::Swizzle(Box::new(vector), indices), ty, span).into())
    }
}
