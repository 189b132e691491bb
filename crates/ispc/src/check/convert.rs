//! Conversions between types.

use abreast_base::Diagnostic;

use super::Checker;
use super::operand::{Operand, Origin};
use crate::Result;
use crate::constant::Constant;
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Rate, Scalar, Type};

/// Who asks for a conversion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Implicit,
    /// Implicit, from `NULL` or a constant 0.
    FromNull,
    Cast,
}

const NEEDS_CAST: &str = "this conversion needs a cast";

/// Whether a value can be converted, and if not, any advice.
pub fn can_convert(from: &Type, to: &Type, request: Request) -> Result<(), Option<&'static str>> {
    if from.is_varying() && !to.is_varying() && !to.is_void() {
        return Err(Some(
            "a varying value has no single uniform one; see `extract`, `reduce_add`, `any` and their kin",
        ));
    }
    let by_cast = if request == Request::Cast { Ok(()) } else { Err(Some(NEEDS_CAST)) };
    match (&from.kind, &to.kind) {
        (_, Kind::Void) if request == Request::Cast => Ok(()),
        _ if (from.is_soa() || to.is_soa()) && from.rate != to.rate => Err(None),
        (Kind::Scalar(_) | Kind::Enum(_), Kind::Scalar(_) | Kind::Vector(..)) => Ok(()),
        (Kind::Enum(ours), Kind::Enum(theirs)) if ours == theirs => Ok(()),
        (Kind::Scalar(_) | Kind::Enum(_), Kind::Enum(_)) => by_cast,
        (Kind::Vector(_, ours), Kind::Vector(_, theirs)) if ours == theirs => Ok(()),
        (Kind::Struct(ours), Kind::Struct(theirs)) if ours == theirs => Ok(()),
        (_, Kind::Pointer(_) | Kind::Slice(_)) if request == Request::FromNull => Ok(()),
        (Kind::Pointer(_) | Kind::Slice(_), Kind::Scalar(Scalar::Bool)) => Ok(()),
        (Kind::Pointer(_), Kind::Scalar(scalar)) | (Kind::Scalar(scalar), Kind::Pointer(_)) if scalar.is_integer() => {
            by_cast
        }
        (Kind::Slice(_), Kind::Pointer(_)) => Err(Some("a pointer into `soa<>` data is more than an address")),
        (Kind::Pointer(ours), Kind::Pointer(theirs)) if theirs.is_void() => {
            if ours.is_const && !theirs.is_const {
                by_cast
            } else {
                Ok(())
            }
        }
        (Kind::Pointer(ours) | Kind::Slice(ours), Kind::Pointer(theirs) | Kind::Slice(theirs)) => {
            if ours.matches(theirs) { Ok(()) } else { by_cast }
        }
        _ => Err(None),
    }
}

/// Converts without any check.
pub fn coerce(value: Expr, to: &Type) -> Expr {
    let (ty, span) = (to.with_const(false), value.span);
    match (&value.ty.kind, &ty.kind) {
        _ if value.ty == ty => value,
        (Kind::Scalar(_) | Kind::Enum(_), Kind::Vector(scalar, _)) => {
            let component = coerce(value, &Type::new(Kind::Scalar(*scalar), ty.rate));
            Expr::new(ExprKind::Convert(Box::new(component)), ty, span)
        }
        _ => Expr::new(ExprKind::Convert(Box::new(value)), ty, span),
    }
}

impl Checker<'_> {
    pub(super) fn is_null(&self, value: &Expr) -> bool {
        let may_be_null =
            value.ty.pointee().map_or(matches!(value.ty.kind, Kind::Scalar(it) if it.is_integer()), Type::is_void);
        may_be_null && self.evaluator().integer(value) == Some(0)
    }

    pub(super) fn convert(&mut self, value: Expr, to: &Type) -> Result<Expr> {
        if to.pointee().is_some() && self.is_null(&value) && (to.is_varying() || !value.ty.is_varying()) {
            return Ok(Expr::integer(0, to.with_const(false), value.span));
        }
        self.require_conversion(&value, to, Request::Implicit)?;
        self.warn_of_loss(&value, to);
        Ok(coerce(value, to))
    }

    pub(super) fn cast(&mut self, value: Expr, to: &Type) -> Result<Expr> {
        if to.pointee().is_some() && self.is_null(&value) {
            return self.convert(value, to);
        }
        self.require_conversion(&value, to, Request::Cast)?;
        if let (Kind::Pointer(_), Kind::Scalar(scalar)) = (&value.ty.kind, &to.kind)
            && scalar.is_integer()
            && scalar.bytes() < self.options.target.pointer_bytes()
        {
            self.warn(value.span, format!("a pointer does not fit in `{}`", scalar.keyword()));
        }
        Ok(coerce(value, to))
    }

    fn require_conversion(&mut self, value: &Expr, to: &Type, request: Request) -> Result<()> {
        can_convert(&value.ty, to, request).or_else(|advice| {
            let error =
                Diagnostic::error(value.span, format!("cannot convert `{}` to `{}`", value.ty, to.with_const(false)));
            self.report(advice.into_iter().fold(error, Diagnostic::with_help))
        })
    }

    fn warn_of_loss(&mut self, value: &Expr, to: &Type) {
        if let (Some(ours), Some(theirs)) = (value.ty.pointee(), to.pointee())
            && ours.is_const
            && !theirs.is_const
        {
            self.warn(value.span, format!("converting `{}` to `{to}` drops `const`", value.ty));
        }
        if let ExprKind::Constant(Constant::Float(number)) = value.kind
            && number.fract() != 0.0
            && to.component().is_some_and(Scalar::is_integer)
        {
            self.warn(value.span, format!("converting this number to `{to}` changes it to {}", number.trunc()));
        }
    }

    /// Converts to `bool`, at the value's own rate.
    pub(super) fn truth(&mut self, value: Expr) -> Result<Expr> {
        let ty = Type::new(Kind::Scalar(Scalar::Bool), value.ty.rate);
        self.convert(value, &ty)
    }

    /// What a variable, a parameter or a result of type `to` gets from `operand`: for a reference, an address.
    pub(super) fn pass(&mut self, operand: Operand, to: &Type) -> Result<Expr> {
        if let Kind::Reference(referent) = &to.kind {
            return self.bind_reference(operand, referent, false);
        }
        let value = self.load_for(operand, to)?;
        self.convert(value, to)
    }

    /// Loads `operand`. If it names several functions, takes the one that a pointer of type `to` can point to.
    pub(super) fn load_for(&mut self, operand: Operand, to: &Type) -> Result<Expr> {
        match operand {
            Operand::Functions(overloads) => self.function_address(&overloads, to.pointee().and_then(Type::signature)),
            operand => match untyped_array(&operand, to) {
                Some(untyped) => Ok(coerce(self.load(operand)?, &untyped)),
                None => self.load(operand),
            },
        }
    }

    /// An argument that is no lvalue may be bound even to a reference that is not `const`, as in ispc.
    pub(super) fn bind_reference(&mut self, operand: Operand, referent: &Type, is_argument: bool) -> Result<Expr> {
        let span = operand.span();
        if let Operand::Place(place) = &operand {
            let object = place.address.pointee();
            let is_plain = !place.address.ty.is_varying() && matches!(place.address.ty.kind, Kind::Pointer(_));
            if is_plain && refers_to(referent, object) {
                if object.is_const && !referent.is_const {
                    return self.error(span, format!("a reference to `{referent}` cannot refer to `{object}`"));
                }
                return Ok(coerce(operand.into_address(), &referent.clone().address(Rate::Uniform)));
            }
            if !referent.is_const && place.origin != Origin::Temporary {
                return self.report(match is_plain {
                    true => Diagnostic::error(span, format!("a reference to `{referent}` cannot refer to `{object}`")),
                    false => Diagnostic::error(span, "a reference needs one address for the whole gang")
                        .with_help("use a varying pointer, or a `const` reference"),
                });
            }
        }
        if !(referent.is_const || is_argument && referent.matches(&operand.ty()) && !operand.is_literal()) {
            return self.error(span, format!("a reference to `{referent}` must refer to an lvalue of that type"));
        }
        let value = self.pass(operand, referent)?;
        Ok(Expr::new(ExprKind::Temporary(Box::new(value)), referent.clone().address(Rate::Uniform), span))
    }
}

/// Whether a reference to `referent` can name an object of type `object`, `const` apart.
pub fn refers_to(referent: &Type, object: &Type) -> bool {
    match (&referent.kind, &object.kind) {
        (Kind::Array(ours, None), Kind::Array(theirs, _)) => ours.matches(theirs),
        _ => referent.matches(object),
    }
}

/// The `void *` that an array becomes where a `to` is wanted. As in ispc, its elements may be `const`.
pub fn untyped_array(operand: &Operand, to: &Type) -> Option<Type> {
    let Operand::Place(place) = operand else { return None };
    let is_array =
        matches!(&place.address.pointee().kind, Kind::Array(element, _) if element.is_const && !element.is_soa());
    (is_array && to.pointee() == Some(&Type::VOID)).then(|| Type::VOID.address(place.address.ty.rate))
}
