//! Function templates: deduction, instantiation and specialisation.
//!
//! An instance is the template's syntax checked anew, with its parameters bound to the arguments.

use std::rc::Rc;

use abreast_base::{Diagnostic, Span, Symbol, limits};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::names::{Callee, Entity, TemplateId};
use super::{Checker, Context, Definition, Instantiation};
use crate::ids::FunctionId;
use crate::syntax::ast::{self, Base, Derived, Name, Qualifier, Specifiers, TemplateArgument, TemplateParameter};
use crate::tree::Expr;
use crate::types::{Kind, Rate, Scalar, Signature, Type};
use crate::{Reported, Result};

pub struct Template {
    pub name: Name,
    parameters: Rc<[TemplateParameter]>,
    pub syntax: Rc<ast::Function>,
    pub in_library: bool,
    horizon: Horizon,
    instances: FxHashMap<Vec<Argument>, Instance>,
}

/// The numbers of functions and of templates at a point of the file.
#[derive(Clone, Copy, Debug)]
pub struct Horizon {
    functions: usize,
    templates: usize,
}

#[derive(Clone, Copy)]
struct Instance {
    function: FunctionId,
    is_specialised: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Type(Type),
    Value(i128),
}

/// Finds a template's arguments by laying its parameters' syntax over the types of a call.
struct Deduction<'a> {
    parameters: &'a [TemplateParameter],
    found: Vec<Option<Argument>>,
    /// How many of the arguments were written out.
    written: usize,
}

impl Deduction<'_> {
    fn open_parameter(&self, name: Symbol) -> Option<usize> {
        self.parameters.iter().position(|it| it.name.text == name).filter(|&index| index >= self.written)
    }

    fn propose(&mut self, name: Symbol, new: Argument) -> Option<()> {
        let Some(index) = self.open_parameter(name) else { return Some(()) };
        self.found[index] = Some(match (self.found[index].take(), new) {
            (Some(Argument::Type(old)), Argument::Type(new)) if old.with_rate(new.rate).matches(&new) => {
                Argument::Type(if old.is_varying() { old } else { new })
            }
            // As in `clamp(x, 0, 1)`: a uniform argument is converted to the varying type before it.
            (Some(Argument::Type(old)), Argument::Type(new)) if old.is_varying() && !new.is_varying() => {
                Argument::Type(old)
            }
            (Some(old), new) if old != new => return None,
            (_, new) => new,
        });
        Some(())
    }

    fn length(&mut self, pattern: Option<&ast::Expr>, length: Option<u32>) -> Option<()> {
        match (pattern.map(|expr| &expr.kind), length) {
            (Some(ast::ExprKind::Name(name, None)), Some(length)) => {
                self.propose(*name, Argument::Value(length.into()))
            }
            _ => Some(()),
        }
    }

    /// A type that does not fit the pattern proposes nothing: the choice among overloads judges it later.
    fn visit(&mut self, specifiers: &Specifiers, derived: &[Derived], ty: &Type) -> Option<()> {
        let Some((last, rest)) = derived.split_last() else { return self.visit_base(specifiers, ty) };
        match (last, &ty.kind) {
            (Derived::Reference, _) => self.visit(specifiers, rest, ty),
            (Derived::Array(pattern), Kind::Array(element, length)) => {
                self.length(pattern.as_ref(), *length)?;
                self.visit(specifiers, rest, element)
            }
            (
                Derived::Pointer(_) | Derived::Array(_),
                Kind::Pointer(inner) | Kind::Slice(inner) | Kind::Array(inner, _),
            ) => self.visit(specifiers, rest, inner),
            _ => Some(()),
        }
    }

    fn visit_base(&mut self, specifiers: &Specifiers, ty: &Type) -> Option<()> {
        let mut ty = ty.clone();
        if let Some(pattern) = &specifiers.vector_length {
            let Kind::Vector(scalar, length) = ty.kind else { return Some(()) };
            self.length(Some(pattern), Some(length))?;
            ty.kind = Kind::Scalar(scalar);
        }
        let Base::Named(name) = specifiers.base else { return Some(()) };
        // The manual: a rate written before `T` is taken to change it, so `T` has the other one.
        match specifiers.qualifiers.first_of(&[Qualifier::Uniform, Qualifier::Varying]) {
            Some(written) => ty = ty.with_rate(Rate::varying_if(written == Qualifier::Uniform)),
            None if ty.is_void() => return Some(()),
            None => {}
        }
        let is_const = ty.is_const && !specifiers.qualifiers.has(Qualifier::Const);
        self.propose(name.text, Argument::Type(ty.with_const(is_const)))
    }
}

impl Checker<'_> {
    fn check_template_qualifiers(&mut self, syntax: &ast::Function) -> Result<Name> {
        let forbidden = [Qualifier::Export, Qualifier::Task, Qualifier::Typedef, Qualifier::ExternC];
        self.forbid(&syntax.specifiers, &forbidden, "a template")?;
        self.traits(&syntax.specifiers)?;
        syntax.declarator.name.ok_or(Reported)
    }

    pub(super) fn declare_template(
        &mut self,
        parameters: &[TemplateParameter],
        syntax: &Rc<ast::Function>,
    ) -> Result<()> {
        let name = self.check_template_qualifiers(syntax)?;
        if syntax.declarator.template_arguments.is_some() {
            return self.error(name.span, "a template cannot be specialised in part");
        }
        self.check_template_parameters(parameters)?;
        let in_library = self.context.in_library;
        let new = Template {
            name,
            parameters: parameters.into(),
            syntax: syntax.clone(),
            in_library,
            horizon: Horizon { functions: self.program.functions.len(), templates: self.templates.len() + 1 },
            instances: FxHashMap::default(),
        };
        let new = self.templates.push(new);
        for &callee in self.overloads_of(name)?.iter() {
            if let Callee::Template(old) = callee
                && !in_library
                && self.are_one_template(old, new)
            {
                return self.redeclare_template(old, new);
            }
        }
        self.add_overload(name.text, Callee::Template(new));
        self.note_callee(name, Callee::Template(new));
        Ok(())
    }

    fn check_template_parameters(&mut self, parameters: &[TemplateParameter]) -> Result<()> {
        for (index, parameter) in parameters.iter().enumerate() {
            if parameters[..index].iter().any(|earlier| earlier.name.text == parameter.name.text) {
                return self.already_declared(parameter.name, &Entity::Faulty);
            }
            if let Some(specifiers) = &parameter.value_type {
                let ty = self.base_type(specifiers)?;
                if ty.is_varying() || ty.scalar().is_none_or(Scalar::is_float) {
                    let message = format!("a template's value must be a uniform integer, `bool` or enum, not `{ty}`");
                    return self.error(specifiers.span, message);
                }
            }
        }
        Ok(())
    }

    /// Two declarations are of one template if the same unlikely arguments give them the same signatures.
    fn are_one_template(&mut self, old: TemplateId, new: TemplateId) -> bool {
        let probe = |template: &Template, rate| -> Vec<Argument> {
            let scalars =
                [Scalar::Uint16, Scalar::Uint8, Scalar::Int16, Scalar::Int8, Scalar::Uint64].into_iter().cycle();
            let arguments = template.parameters.iter().zip(scalars).zip(101..);
            (arguments.map(|((parameter, scalar), value)| match parameter.value_type {
                Some(_) => Argument::Value(value),
                None => Argument::Type(Type::new(Kind::Scalar(scalar), rate)),
            }))
            .collect()
        };
        [Rate::Uniform, Rate::Varying].into_iter().all(|rate| {
            let arguments = probe(&self.templates[old], rate);
            arguments == probe(&self.templates[new], rate)
                && self
                    .instance_signature(old, &arguments)
                    .is_some_and(|it| Some(it) == self.instance_signature(new, &arguments))
        })
    }

    fn redeclare_template(&mut self, old: TemplateId, new: TemplateId) -> Result<()> {
        let Template { name, parameters, syntax, horizon, .. } = &self.templates[new];
        let (name, parameters, syntax, horizon) = (*name, parameters.clone(), syntax.clone(), *horizon);
        let template = &mut self.templates[old];
        if syntax.body.is_none() {
            return Ok(());
        }
        if template.syntax.body.is_some() {
            let error = Diagnostic::error(name.span, format!("the template `{}` is already defined", name.text));
            let error = error.with_note(template.name.span, "first defined here");
            return self.report(error);
        }
        (template.name, template.parameters, template.syntax, template.horizon) = (name, parameters, syntax, horizon);
        let mut waiting: Vec<_> = template.instances.iter().map(|(arguments, it)| (*it, arguments.clone())).collect();
        waiting.sort_by_key(|(instance, _)| instance.function.as_u32());
        for (instance, arguments) in waiting.into_iter().filter(|(instance, _)| !instance.is_specialised) {
            self.define_instance(old, &arguments, instance.function, name.span);
        }
        Ok(())
    }

    pub(super) fn template_arguments(&mut self, syntax: &[TemplateArgument]) -> Result<Vec<Argument>> {
        let arguments = syntax.iter().map(|argument| match argument {
            TemplateArgument::Type(name) => Ok(Argument::Type(self.type_name(name)?.bind(Rate::Varying))),
            TemplateArgument::Value(expr) => self.integer_constant(expr, "a template's argument").map(Argument::Value),
        });
        arguments.collect()
    }

    /// Completes `written` from the types of a call's arguments.
    pub(super) fn deduce(&self, template: TemplateId, written: &[Argument], types: &[Type]) -> Option<Vec<Argument>> {
        let Template { parameters, syntax, .. } = &self.templates[template];
        let mut found: Vec<_> = written.iter().cloned().map(Some).collect();
        found.resize(parameters.len(), None);
        let mut deduction = Deduction { parameters, found, written: written.len() };
        for (parameter, ty) in syntax.declarator.parameters()?.iter().zip(types) {
            let derived = &parameter.ty.declarator.derived;
            let ty = match &ty.kind {
                Kind::Array(element, _) if derived.is_empty() => (**element).clone().pointer(Rate::Uniform),
                _ if derived.is_empty() => ty.with_const(false),
                _ => ty.clone(),
            };
            deduction.visit(&parameter.ty.specifiers, derived, &ty)?;
        }
        let arguments: Vec<Argument> = deduction.found.into_iter().collect::<Option<_>>()?;
        let fits = |(parameter, argument): (&TemplateParameter, _)| {
            parameter.value_type.is_some() == matches!(argument, &Argument::Value(_))
        };
        (written.len() <= parameters.len() && parameters.iter().zip(&arguments).all(fits)).then_some(arguments)
    }

    fn bindings(&mut self, template: TemplateId, arguments: &[Argument]) -> Vec<(Symbol, Entity)> {
        let parameters = self.templates[template].parameters.clone();
        let bindings = parameters.iter().zip(arguments).map(|(parameter, argument)| {
            let entity = match (argument, parameter.value_type.as_ref().map(|specifiers| self.base_type(specifiers))) {
                (Argument::Type(ty), _) => Entity::Type(ty.clone()),
                (&Argument::Value(value), Some(Ok(ty))) => {
                    let value = match ty.scalar() {
                        Some(Scalar::Bool) | None => (value != 0).into(),
                        Some(scalar) => scalar.wrap(value),
                    };
                    Entity::Value(Expr::integer(value, Type::new(ty.kind, Rate::Uniform), parameter.name.span))
                }
                _ => Entity::Faulty,
            };
            (parameter.name.text, entity)
        });
        bindings.collect()
    }

    /// Runs `check` where the template was declared, with its parameters bound.
    fn within_template<T>(
        &mut self,
        template: TemplateId,
        arguments: &[Argument],
        check: impl FnOnce(&mut Self, &ast::Function) -> T,
    ) -> T {
        let Template { syntax, in_library, .. } = &self.templates[template];
        let syntax = syntax.clone();
        self.within(Context { in_library: *in_library, ..Context::default() }, |checker| {
            for (name, entity) in checker.bindings(template, arguments) {
                checker.context.scopes.insert(name, entity);
            }
            check(checker, &syntax)
        })
    }

    /// None, and no diagnostic, if the arguments make no valid signature.
    pub(super) fn instance_signature(&mut self, template: TemplateId, arguments: &[Argument]) -> Option<Rc<Signature>> {
        if let Some(instance) = self.templates[template].instances.get(arguments) {
            return Some(self.program.functions[instance.function].signature.clone());
        }
        let diagnostics = std::mem::take(self.diagnostics);
        let ty = self.within_template(template, arguments, Checker::type_of_function);
        *self.diagnostics = diagnostics;
        ty.ok()?.signature().cloned()
    }

    fn declare_instance(
        &mut self,
        template: TemplateId,
        arguments: &[Argument],
        is_specialised: bool,
    ) -> Result<FunctionId> {
        let name = self.templates[template].name;
        let mut variant = String::new();
        for argument in arguments {
            match argument {
                Argument::Type(ty) => _ = ty.mangle(&mut variant),
                Argument::Value(value) => variant += &format!("L{:x}_", *value as u64),
            }
        }
        let mut function = self.within_template(template, arguments, |checker, syntax| {
            let ty = checker.type_of_function(syntax)?;
            checker.new_function(name, &ty, &syntax.specifiers, &syntax.declarator, &variant)
        })?;
        function.traits.is_common = !function.traits.is_internal;
        let function = self.program.functions.push(function);
        self.templates[template].instances.insert(arguments.to_vec(), Instance { function, is_specialised });
        Ok(function)
    }

    fn define_instance(&mut self, template: TemplateId, arguments: &[Argument], function: FunctionId, span: Span) {
        let Template { name, syntax, horizon, .. } = &self.templates[template];
        let spell = |argument: &Argument| match argument {
            Argument::Type(ty) => ty.to_string(),
            Argument::Value(value) => value.to_string(),
        };
        let name = format!("{}<{}>", name.text, arguments.iter().map(spell).collect::<Vec<_>>().join(", "));
        let depth = self.context.instantiation.as_ref().map_or(1, |outer| outer.depth + 1);
        let (syntax, horizon) = (syntax.clone(), *horizon);
        let template_arguments =
            self.within_template(template, &[], |checker, _| checker.bindings(template, arguments));
        let instantiation = Some(Rc::new(Instantiation { span, name, depth, horizon }));
        self.pending.push(Definition { function, syntax, template_arguments, instantiation });
        let entry = &mut self.program.functions[function];
        // Every file that uses an instance makes its own.
        (entry.is_defined, entry.traits.is_internal) = (true, true);
    }

    /// Whether the user declared a callee after the template whose instance is being checked.
    pub(super) fn is_beyond_horizon(&self, callee: Callee) -> bool {
        self.context.instantiation.as_ref().is_some_and(|instantiation| match callee {
            Callee::Function(it) => {
                it.index() >= instantiation.horizon.functions && !self.program.functions[it].traits.is_library
            }
            Callee::Template(it) => it.index() >= instantiation.horizon.templates && !self.templates[it].in_library,
        })
    }

    pub(super) fn instantiate(
        &mut self,
        template: TemplateId,
        arguments: &[Argument],
        span: Span,
    ) -> Result<FunctionId> {
        if let Some(instance) = self.templates[template].instances.get(arguments) {
            return Ok(instance.function);
        }
        let is_too_deep = self.context.instantiation.as_ref().is_some_and(|it| it.depth >= limits::TEMPLATE_DEPTH);
        if is_too_deep || self.templates[template].instances.len() >= limits::INSTANCES {
            self.pending.clear();
            let limit = if is_too_deep {
                format!("{} levels", limits::TEMPLATE_DEPTH)
            } else {
                format!("{} instances", limits::INSTANCES)
            };
            return self.error(span, format!("the instantiation of templates passes the limit of {limit}"));
        }
        let function = self.declare_instance(template, arguments, false)?;
        if self.templates[template].syntax.body.is_some() {
            self.define_instance(template, arguments, function, span);
        }
        Ok(function)
    }

    /// The template and arguments that a specialisation or an explicit instantiation names.
    fn named_instance(&mut self, syntax: &ast::Function) -> Result<(TemplateId, Vec<Argument>)> {
        let name = self.check_template_qualifiers(syntax)?;
        let written = self.template_arguments(syntax.declarator.template_arguments.as_deref().unwrap_or_default())?;
        let signature = self.type_of_function(syntax)?.signature().cloned().ok_or(Reported)?;
        let types: Vec<Type> = signature.parameters.iter().map(|ty| ty.referent().clone()).collect();
        let callees =
            if let Some(Entity::Functions(callees)) = self.lookup(name.text) { callees } else { Rc::default() };
        for &callee in callees.iter() {
            if let Callee::Template(template) = callee
                && let Some(arguments) = self.deduce(template, &written, &types)
                && let Some(primary) = self.instance_signature(template, &arguments)
                && (&primary.parameters, &primary.result) == (&signature.parameters, &signature.result)
            {
                self.check_against_primary(template, &syntax.specifiers)?;
                return Ok((template, arguments));
            }
        }
        self.error(name.span, format!("no template `{}` has these arguments and this signature", name.text))
    }

    fn check_against_primary(&mut self, template: TemplateId, specifiers: &Specifiers) -> Result<()> {
        let primary = self.templates[template].syntax.specifiers.qualifiers;
        let inherited = [Qualifier::Static, Qualifier::Extern, Qualifier::Unmasked];
        match inherited.into_iter().find(|&it| specifiers.qualifiers.has(it) && !primary.has(it)) {
            Some(extra) => {
                self.error(specifiers.span, format!("this is `{}`, but its template is not", extra.keyword()))
            }
            None => Ok(()),
        }
    }

    /// Makes an instance visible to other files unless it is `static` or `inline`.
    fn restate_traits(&mut self, template: TemplateId, function: FunctionId, specifiers: &Specifiers) -> Result<()> {
        let own = self.traits(specifiers)?;
        let is_static = self.templates[template].syntax.specifiers.qualifiers.has(Qualifier::Static);
        let traits = &mut self.program.functions[function].traits;
        traits.inline = own.inline.or(traits.inline);
        traits.is_internal = is_static || own.is_library || traits.inline == Some(true);
        (traits.is_common, traits.is_library) = (!traits.is_internal, own.is_library);
        Ok(())
    }

    pub(super) fn instantiate_explicitly(&mut self, syntax: &ast::Function) -> Result<()> {
        let (template, arguments) = self.named_instance(syntax)?;
        let function = self.instantiate(template, &arguments, syntax.declarator.span)?;
        self.restate_traits(template, function, &syntax.specifiers)
    }

    pub(super) fn specialise(&mut self, syntax: &Rc<ast::Function>) -> Result<()> {
        let (template, arguments) = self.named_instance(syntax)?;
        let function = match self.templates[template].instances.get(&arguments) {
            None => self.declare_instance(template, &arguments, true)?,
            Some(instance) if instance.is_specialised => instance.function,
            Some(_) => {
                return self.error(syntax.declarator.span, "a specialisation must be declared before its first use");
            }
        };
        self.restate_traits(template, function, &syntax.specifiers)?;
        if syntax.body.is_some() { self.define(function, syntax) } else { Ok(()) }
    }
}
