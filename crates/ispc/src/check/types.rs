//! From specifiers and declarators to types.

use std::rc::Rc;

use abreast_base::{Diagnostic, Span, limits};

use super::Checker;
use super::names::Entity;
use crate::syntax::ast::{self, Attribute, Base, Derived, ExprKind, Qualifier, Qualifiers, Specifiers, TypeName};
use crate::types::{Convention, Kind, Rate, Scalar, Signature, Type};
use crate::{Reported, Result};

impl Checker<'_> {
    /// The type in a cast, a `sizeof`, a `new` or a template's arguments. Its rate may be unbound.
    pub(super) fn type_name(&mut self, name: &TypeName) -> Result<Type> {
        self.forbid(&name.specifiers, &Qualifier::STORAGE, "a type")?;
        let base = self.base_type(&name.specifiers)?;
        self.derived_type(base, &name.specifiers, &name.declarator)
    }

    pub(super) fn forbid(&mut self, specifiers: &Specifiers, qualifiers: &[Qualifier], what: &str) -> Result<()> {
        match specifiers.qualifiers.first_of(qualifiers) {
            Some(found) => self.error(specifiers.span, format!("{what} cannot be `{}`", found.keyword())),
            None => Ok(()),
        }
    }

    pub(super) fn forbid_together(&mut self, qualifiers: Qualifiers, rivals: &[Qualifier], span: Span) -> Result<()> {
        let mut found = rivals.iter().filter(|&&rival| qualifiers.has(rival)).map(|rival| rival.keyword());
        match (found.next(), found.next()) {
            (Some(one), Some(other)) => self.error(span, format!("`{one}` and `{other}` cannot be used together")),
            _ => Ok(()),
        }
    }

    pub(super) fn base_type(&mut self, specifiers: &Specifiers) -> Result<Type> {
        let span = specifiers.span;
        self.forbid_together(specifiers.qualifiers, &Qualifier::STORAGE, span)?;
        let mut ty = match &specifiers.base {
            Base::Void => Type::VOID,
            Base::Scalar(scalar) => Type::unbound(*scalar),
            Base::Named(name) => match self.lookup(name.text) {
                Some(Entity::Type(ty)) => {
                    self.note_mention(*name, &Entity::Type(ty.clone()));
                    ty
                }
                Some(Entity::Faulty) => return Err(Reported),
                Some(_) => return self.error(name.span, format!("`{}` is not a type", name.text)),
                None => return self.undeclared(name.text, name.span),
            },
            Base::Struct { tag, members, attributes } => self.structure(*tag, members.as_deref(), attributes)?,
            Base::Enum { tag, enumerators } => self.enumeration(*tag, enumerators.as_deref())?,
        };
        if let Some(length) = &specifiers.vector_length {
            let Kind::Scalar(scalar) = ty.kind else {
                return self.error(span, format!("a short vector holds numbers or `bool`, not `{ty}`"));
            };
            ty.kind = Kind::Vector(
                scalar,
                self.bounded_constant(length, "the length of a short vector", limits::VECTOR_LENGTH)?,
            );
        }
        let ty = self.with_sign(ty, specifiers.qualifiers, span)?;
        let ty = self.qualified(ty, specifiers.qualifiers, span)?;
        match &specifiers.soa_width {
            Some(width) => self.soa(ty, width, specifiers),
            None => Ok(ty),
        }
    }

    fn with_sign(&mut self, ty: Type, qualifiers: Qualifiers, span: Span) -> Result<Type> {
        let signs = [Qualifier::Signed, Qualifier::Unsigned];
        self.forbid_together(qualifiers, &signs, span)?;
        let Some(sign) = qualifiers.first_of(&signs) else { return Ok(ty) };
        match ty.kind {
            Kind::Scalar(scalar) | Kind::Vector(scalar, _) if scalar.is_integer() => {
                let scalar = Scalar::integer(scalar.bytes(), sign == Qualifier::Signed);
                Ok(ty.with_component(scalar).with_const(ty.is_const))
            }
            _ => self.error(span, format!("`{}` applies only to integers, not to `{ty}`", sign.keyword())),
        }
    }

    fn qualified(&mut self, mut ty: Type, qualifiers: Qualifiers, span: Span) -> Result<Type> {
        let rates = [Qualifier::Uniform, Qualifier::Varying];
        self.forbid_together(qualifiers, &rates, span)?;
        if let Some(rate) = qualifiers.first_of(&rates) {
            if ty.is_void() {
                return self.error(span, format!("`void` cannot be `{}`", rate.keyword()));
            }
            ty = ty.with_rate(Rate::varying_if(rate == Qualifier::Varying));
        }
        Ok(if qualifiers.has(Qualifier::Const) { ty.with_const(true) } else { ty })
    }

    fn soa(&mut self, ty: Type, width: &ast::Expr, specifiers: &Specifiers) -> Result<Type> {
        self.forbid(specifiers, &[Qualifier::Uniform, Qualifier::Varying], "an `soa<>` type")?;
        let lanes = self.bounded_constant(width, "the width of `soa<>`", limits::VECTOR_LENGTH)?;
        if !lanes.is_power_of_two() {
            return self.error(width.span, format!("the width of `soa<>` must be a power of two, not {lanes}"));
        }
        let Some(body) = ty.body() else {
            return self.error(specifiers.span, format!("`soa<>` applies only to a defined struct, not to `{ty}`"));
        };
        if let Some(member) = body.uniform_member.or(body.varying_member) {
            let message = format!("`soa<>` cannot apply to `{ty}`, whose member `{member}` has a rate of its own");
            return self.error(specifiers.span, message);
        }
        if let Some(member) = body.slice_member {
            return self.error(
                specifiers.span,
                format!("`soa<>` cannot apply to `{ty}`, whose member `{member}` points into `soa<>` data"),
            );
        }
        Ok(ty.with_rate(Rate::Soa(lanes)))
    }

    pub(super) fn derived_type(
        &mut self,
        base: Type,
        specifiers: &Specifiers,
        declarator: &ast::Declarator,
    ) -> Result<Type> {
        let span = specifiers.span.to(declarator.span);
        let has_function = declarator.derived.iter().any(|step| matches!(step, Derived::Function(_)));
        if !has_function && let Some(found) = specifiers.qualifiers.first_of(&Qualifier::OF_FUNCTIONS) {
            return self.error(span, format!("`{}` applies only to functions", found.keyword()));
        }
        let ty =
            declarator.derived.iter().try_fold(base, |ty, step| self.derive(ty, step, specifiers.qualifiers, span))?;
        self.check_attributes(&specifiers.attributes, &ty)?;
        self.within_limits(ty, span)
    }

    fn within_limits(&mut self, ty: Type, span: Span) -> Result<Type> {
        if ty.weight(limits::TYPE_WEIGHT).is_none() {
            return self.error(
                span,
                format!("this type passes the limit of {} parts, parameters included", limits::TYPE_WEIGHT),
            );
        }
        if ty.depth() > limits::TYPE_DEPTH {
            return self.error(span, format!("the nesting of types passes the limit of {} levels", limits::TYPE_DEPTH));
        }
        Ok(ty)
    }

    fn derive(&mut self, ty: Type, step: &Derived, qualifiers: Qualifiers, span: Span) -> Result<Type> {
        match step {
            Derived::Function(parameters) => self.function_type(ty, parameters, qualifiers, span),
            _ if ty.is_reference() => {
                self.error(span, "there are no pointers to, references to or arrays of references")
            }
            Derived::Pointer(qualifiers) => {
                let misplaced =
                    [&[Qualifier::Signed, Qualifier::Unsigned], &Qualifier::STORAGE[..], &Qualifier::OF_FUNCTIONS];
                if let Some(found) = qualifiers.first_of(&misplaced.concat()) {
                    return self.error(span, format!("`{}` cannot follow `*`", found.keyword()));
                }
                self.qualified(ty.bind(Rate::Uniform).pointer(Rate::Unbound), *qualifiers, span)
            }
            _ if matches!(ty.kind, Kind::Void | Kind::Function(_)) => {
                self.error(span, format!("there are no references to or arrays of `{ty}`"))
            }
            Derived::Reference => Ok(Type::new(Kind::Reference(Rc::new(ty.bind(Rate::Varying))), Rate::Uniform)),
            Derived::Array(None) => Ok(ty.array(None)),
            Derived::Array(Some(length)) => match self.integer_constant(length, "the size of an array")? {
                // ispc takes `[0]` to mean `[]`.
                0 => Ok(ty.array(None)),
                value @ 1..=0xffff_ffff => Ok(ty.array(Some(value as u32))),
                value => {
                    self.error(length.span, format!("the size of an array must be from 1 to 2^32 - 1, not {value}"))
                }
            },
        }
    }

    fn function_type(
        &mut self,
        result: Type,
        parameters: &[ast::Parameter],
        qualifiers: Qualifiers,
        span: Span,
    ) -> Result<Type> {
        if matches!(result.kind, Kind::Array(..) | Kind::Function(_)) {
            return self.error(span, format!("a function cannot return `{result}`"));
        }
        let convention = match qualifiers.first_of(&[Qualifier::Task, Qualifier::Unmasked, Qualifier::ExternC]) {
            Some(Qualifier::Task) if !result.is_void() => return self.error(span, "a task must return `void`"),
            Some(Qualifier::Task) => Convention::Task,
            Some(_) => Convention::Unmasked,
            None => Convention::Masked,
        };
        let parameters: Vec<_> =
            parameters.iter().map(|it| Ok(self.parameter_type(&it.ty)?.with_const(false))).collect();
        let parameters = parameters.into_iter().collect::<Result<_>>()?;
        let signature = Signature { parameters, result: result.bind(Rate::Varying).with_const(false), convention };
        Ok(Type::new(Kind::Function(Rc::new(signature)), Rate::Uniform))
    }

    pub(super) fn parameter_type(&mut self, name: &TypeName) -> Result<Type> {
        self.forbid(&name.specifiers, &Qualifier::STORAGE, "a parameter")?;
        let ty = self.type_name(name)?.bind(Rate::Varying);
        let is_noescape = name.specifiers.attributes.iter().any(|attribute| attribute.name.text == "noescape");
        let ty = match &ty.kind {
            Kind::Void => return self.error(name.span(), "a parameter cannot have type `void`"),
            Kind::Array(element, _) if matches!(element.kind, Kind::Array(..)) && !element.is_complete() => {
                return self.error(name.span(), "only the first dimension of an array parameter may lack a size");
            }
            Kind::Array(element, _) => (**element).clone().pointer(Rate::Uniform),
            Kind::Function(_) => ty.pointer(Rate::Varying),
            _ => ty,
        };
        if is_noescape && (ty.is_varying() || ty.pointee().is_none() && !ty.is_reference()) {
            return self.error(name.span(), format!("`noescape` applies only to uniform pointers, not to `{ty}`"));
        }
        Ok(ty)
    }

    /// Makes sure that objects of type `ty` can exist.
    pub(super) fn require_size(&mut self, ty: &Type, what: &str, span: Span) -> Result<u64> {
        if !ty.is_complete() {
            let error = Diagnostic::error(span, format!("{what} has type `{ty}`, which has no size"));
            return self.report(match ty.innermost() {
                inner if inner.is_complete() => error.with_help("give the array a size, or an initialiser"),
                Type { kind: Kind::Struct(_), .. } => error.with_help("the struct is declared, but not defined here"),
                _ => error,
            });
        }
        let size = self.program.layouts.size(ty);
        let limit = limits::OBJECT_BYTES.min(1 << (self.options.target.pointer_bits() - 1));
        if size > limit {
            return self
                .error(span, format!("{what} passes the limit of {} GiB on the size of an object", limit >> 30));
        }
        Ok(size)
    }

    pub(super) fn integer_constant(&mut self, expr: &ast::Expr, what: &str) -> Result<i128> {
        let value = self.value(expr)?;
        let is_integer = value.ty.scalar().is_some_and(|scalar| !scalar.is_float()) && !value.ty.is_varying();
        match self.evaluator().integer(&value) {
            Some(integer) if is_integer => Ok(integer),
            _ => self.error(expr.span, format!("{what} must be a uniform integer known at compile time")),
        }
    }

    fn bounded_constant(&mut self, expr: &ast::Expr, what: &str, most: u32) -> Result<u32> {
        let value = self.integer_constant(expr, what)?;
        match u32::try_from(value) {
            Ok(value) if (1..=most).contains(&value) => Ok(value),
            _ => self.error(expr.span, format!("{what} must be from 1 to {most}, not {value}")),
        }
    }

    /// What `aligned(N)` asks for.
    pub(super) fn alignment(&mut self, attributes: &[Attribute]) -> Result<Option<u32>> {
        let Some(attribute) = attributes.iter().find(|attribute| attribute.name.text == "aligned") else {
            return Ok(None);
        };
        let Some(argument) = &attribute.argument else {
            return self.error(attribute.name.span, "`aligned` needs a number of bytes, as in `aligned(16)`");
        };
        match self.bounded_constant(argument, "an alignment", limits::ALIGNMENT)? {
            bytes if bytes.is_power_of_two() => Ok(Some(bytes)),
            bytes => self.error(argument.span, format!("an alignment must be a power of two, not {bytes}")),
        }
    }

    pub(super) fn check_attributes(&mut self, attributes: &[Attribute], ty: &Type) -> Result<()> {
        for Attribute { name, argument } in attributes {
            match (name.text.as_str(), argument) {
                ("address_space", Some(space)) => {
                    // On a CPU they are all the same memory.
                    if !(0..=4).contains(&self.integer_constant(space, "an address space")?) {
                        return self.error(space.span, "an address space must be from 0 to 4");
                    }
                }
                ("memory", Some(ast::Expr { kind: ExprKind::String(effect), .. })) => {
                    if !matches!(&effect[..], b"none" | b"read") {
                        return self.error(name.span, "`memory` takes \"none\" or \"read\"");
                    }
                }
                ("aligned" | "noescape", _) => {}
                ("unmangled" | "external_only" | "deprecated" | "cdecl", _) if ty.signature().is_some() => {}
                _ => self.warn(name.span, format!("the attribute `{}` is ignored here", name.text)),
            }
        }
        Ok(())
    }
}
