//! Declarations and definitions of functions.

use std::rc::Rc;

use abreast_base::{Diagnostic, Span, Symbol};
use abreast_target::Os;

use super::names::{Callee, Entity};
use super::{Checker, Context, Definition, goto};
use crate::ids::FunctionId;
use crate::syntax::ast::{self, Declarator, ExprKind, Name, Qualifier, Specifiers};
use crate::tree::{Function, Parameter, Traits, Variable};
use crate::types::{Convention, Kind, Rate, Scalar, Signature, Type};
use crate::{Options, Reported, Result};

/// The library declares a function of the C library under its name with this before it.
const C_LIBRARY_PREFIX: &str = "__libc_";

impl Checker<'_> {
    pub(super) fn type_of_function(&mut self, syntax: &ast::Function) -> Result<Type> {
        let base = self.base_type(&syntax.specifiers)?;
        self.derived_type(base, &syntax.specifiers, &syntax.declarator)
    }

    pub(super) fn define_function(&mut self, syntax: &Rc<ast::Function>) -> Result<()> {
        let name = syntax.declarator.name.ok_or(Reported)?;
        let declared =
            self.forbid(&syntax.specifiers, &[Qualifier::Typedef], "a function with a body").and_then(|()| {
                let ty = self.type_of_function(syntax)?;
                self.declare_function(name, &ty, &syntax.specifiers, &syntax.declarator)
            });
        let function = declared.inspect_err(|_| _ = self.file_scope().entry(name.text).or_insert(Entity::Faulty))?;
        self.define(function, syntax)
    }

    /// Takes `syntax` as the body of `function`, which is no instance of a template.
    pub(super) fn define(&mut self, function: FunctionId, syntax: &Rc<ast::Function>) -> Result<()> {
        let entry = &mut self.program.functions[function];
        if std::mem::replace(&mut entry.is_defined, true) {
            // Units of the library may share helpers.
            if self.context.in_library {
                return Ok(());
            }
            let error = Diagnostic::error(syntax.declarator.span, format!("`{}` is already defined", entry.name));
            let error = error.with_note(entry.span, "first defined here");
            return self.report(error);
        }
        entry.span = syntax.declarator.name.map_or(entry.span, |name| name.span);
        let definition =
            Definition { function, syntax: syntax.clone(), template_arguments: Vec::new(), instantiation: None };
        if self.context.in_library {
            self.dormant.insert(function, definition);
        } else {
            self.pending.push(definition);
        }
        Ok(())
    }

    pub(super) fn declare_function(
        &mut self,
        name: Name,
        ty: &Type,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Result<FunctionId> {
        let new = self.new_function(name, ty, specifiers, declarator, "")?;
        if new.traits.is_export {
            _ = self.check_export(&new);
        }
        if new.traits.is_export || new.traits.is_extern_c {
            _ = self.check_c_signature(&new);
        }
        for &callee in self.overloads_of(name)?.iter() {
            let Callee::Function(earlier) = callee else { continue };
            let old = &self.program.functions[earlier];
            if old.signature.parameters == new.signature.parameters {
                self.note_callee(name, callee);
                return self.merge(earlier, new);
            }
            let has_plain_name = |traits: &Traits| traits.is_export || traits.is_extern_c || traits.is_unmangled;
            if has_plain_name(&old.traits) && has_plain_name(&new.traits) {
                let message = format!("`{}` cannot be overloaded, since C knows it by its name alone", name.text);
                return self.report(Diagnostic::error(name.span, message).with_note(old.span, "first declared here"));
            }
        }
        let function = self.program.functions.push(new);
        self.add_overload(name.text, Callee::Function(function));
        self.note_callee(name, Callee::Function(function));
        Ok(function)
    }

    /// Adds what another declaration says to what is known of a function.
    fn merge(&mut self, function: FunctionId, new: Function) -> Result<FunctionId> {
        let old = &mut self.program.functions[function];
        let is_inherited = old.traits.is_extern_c && new.signature.convention == Convention::Masked;
        if old.signature.result != new.signature.result
            || old.signature.convention != new.signature.convention && !is_inherited
        {
            let describe = |function: &Function| Type::new(Kind::Function(function.signature.clone()), Rate::Uniform);
            let error =
                Diagnostic::error(new.span, format!("`{}` is declared again as `{}`", new.name, describe(&new)))
                    .with_note(old.span, format!("first declared here as `{}`", describe(old)))
                    .with_help("overloads must differ in their parameters");
            return self.report(error);
        }
        for (old, new) in old.parameters.iter_mut().zip(new.parameters) {
            old.name = new.name.or(old.name);
            old.default = old.default.take().or(new.default);
        }
        old.traits.is_internal |= new.traits.is_internal && new.traits.inline != Some(true);
        old.traits.is_export |= new.traits.is_export;
        old.traits.is_external_only |= new.traits.is_external_only;
        old.traits.inline = new.traits.inline.or(old.traits.inline);
        old.traits.deprecation = new.traits.deprecation.or(old.traits.deprecation.take());
        Ok(function)
    }

    /// `variant` tells the instances of a template apart.
    pub(super) fn new_function(
        &mut self,
        name: Name,
        ty: &Type,
        specifiers: &Specifiers,
        declarator: &Declarator,
        variant: &str,
    ) -> Result<Function> {
        let signature = ty.signature().ok_or(Reported)?.clone();
        let traits = self.traits(specifiers)?;
        let parameters = match declarator.parameters() {
            Some(parameters) => self.parameters(parameters, &signature)?,
            None => (signature.parameters.iter())
                .map(|ty| Parameter { name: None, ty: ty.clone(), default: None, span: name.span })
                .collect(),
        };
        let symbol = self.symbol(name.text, variant, &signature, &traits);
        Ok(Function {
            name: name.text,
            symbol,
            span: name.span,
            signature,
            parameters,
            traits,
            is_defined: false,
            body: None,
        })
    }

    /// Unlike ispc's names, so that objects which pass the mask or a vector in different ways fail to link.
    fn symbol(&self, name: Symbol, variant: &str, signature: &Signature, traits: &Traits) -> String {
        let name = name.as_str();
        if traits.is_extern_c || traits.is_unmangled {
            return name.strip_prefix(C_LIBRARY_PREFIX).filter(|_| traits.is_library).unwrap_or(name).to_owned();
        }
        let spell =
            |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.to_string() } else { format!("_{:x}", c as u32) };
        let mut symbol: String = name.chars().map(spell).collect();
        symbol += if traits.is_library { "__al" } else { "__ab" };
        symbol += variant;
        symbol += "_";
        for parameter in &signature.parameters {
            _ = parameter.mangle(&mut symbol);
        }
        let Options { target, symbol_prefix, .. } = self.options;
        let mut symbol = format!("{symbol_prefix}{symbol}_x{}m{}", target.width, target.mask_bits);
        if self.widest_vector(signature) > target.register_bytes() {
            symbol += &format!("r{}", target.register_bytes());
        }
        symbol
    }

    /// The bytes of the largest value that a call passes in vector registers. Targets split one that fills several in
    /// different ways.
    fn widest_vector(&self, signature: &Signature) -> u32 {
        let target = self.options.target;
        let is_vector = |ty: &&Type| ty.is_varying() && !ty.is_aggregate() && !ty.is_reference();
        let bits = |ty: &Type| match ty.component() {
            Some(Scalar::Bool) => target.mask_bits,
            Some(scalar) => 8 * scalar.bytes(),
            None if matches!(ty.kind, Kind::Enum(_)) => 32,
            None => target.pointer_bits(),
        };
        let values = signature.parameters.iter().chain([&signature.result]).filter(is_vector).map(bits);
        let mask = (signature.convention == Convention::Masked).then_some(target.mask_bits);
        values.chain(mask).max().unwrap_or(0) * target.width / 8
    }

    pub(super) fn traits(&mut self, specifiers: &Specifiers) -> Result<Traits> {
        let Specifiers { qualifiers, span, .. } = *specifiers;
        self.forbid_together(qualifiers, &[Qualifier::Inline, Qualifier::Noinline], span)?;
        self.forbid_together(qualifiers, &[Qualifier::Export, Qualifier::Task, Qualifier::ExternC], span)?;
        self.forbid_together(qualifiers, &[Qualifier::Vectorcall, Qualifier::Regcall], span)?;
        let attribute = |name: &str| specifiers.attributes.iter().find(|attribute| attribute.name.text == name);
        let (is_export, is_extern_c) = (qualifiers.has(Qualifier::Export), qualifiers.has(Qualifier::ExternC));
        if !is_extern_c {
            self.forbid(
                specifiers,
                &[Qualifier::Vectorcall, Qualifier::Regcall],
                "a function that is not `extern \"C\"`",
            )?;
        }
        if qualifiers.has(Qualifier::Vectorcall) && self.options.target.os != Os::Windows {
            return self.error(span, "`__vectorcall` exists only on Windows");
        }
        if attribute("unmangled").is_some() {
            self.forbid(specifiers, &[Qualifier::Export, Qualifier::ExternC], "an `unmangled` function")?;
        }
        if attribute("external_only").is_some() && !is_export {
            return self.error(span, "`external_only` applies only to `export` functions");
        }
        let is_library = self.context.in_library;
        let is_inline = qualifiers.has(Qualifier::Inline) || is_library;
        Ok(Traits {
            is_internal: !is_export && !is_extern_c && (is_inline || qualifiers.has(Qualifier::Static)),
            is_common: false,
            is_export,
            is_external_only: attribute("external_only").is_some() || is_export && !self.options.internal_exports,
            is_extern_c,
            is_unmangled: attribute("unmangled").is_some(),
            is_vectorcall: qualifiers.has(Qualifier::Vectorcall),
            is_regcall: qualifiers.has(Qualifier::Regcall),
            is_library,
            inline: if qualifiers.has(Qualifier::Noinline) { Some(false) } else { is_inline.then_some(true) },
            deprecation: attribute("deprecated").map(|it| match it.argument.as_ref().map(|argument| &argument.kind) {
                Some(ExprKind::String(reason)) => format!(": {}", String::from_utf8_lossy(reason)),
                _ => String::new(),
            }),
        })
    }

    fn parameters(&mut self, syntax: &[ast::Parameter], signature: &Signature) -> Result<Vec<Parameter>> {
        let mut parameters: Vec<Parameter> = Vec::new();
        for (ast::Parameter { ty: written, default }, ty) in syntax.iter().zip(&signature.parameters) {
            let span = written.span();
            if default.is_none() && parameters.last().is_some_and(|last| last.default.is_some()) {
                return self.error(span, "this parameter needs a default, since the one before it has one");
            }
            let default = default.as_ref().map(|default| self.default_argument(default, ty)).transpose()?;
            let ty = self.parameter_type(written)?;
            parameters.push(Parameter { name: written.declarator.name.map(|name| name.text), ty, default, span });
        }
        Ok(parameters)
    }

    fn default_argument(&mut self, syntax: &ast::Expr, ty: &Type) -> Result<crate::tree::Expr> {
        let value = self.value(syntax)?;
        if self.evaluator().value(&value).is_none() {
            return self.error(syntax.span, "a default argument must be known at compile time");
        }
        self.pass(value.into(), ty)
    }

    fn check_export(&mut self, function: &Function) -> Result<()> {
        if function.signature.result.has_lanes() {
            let message = format!("an exported function cannot return `{}`", function.signature.result);
            return self
                .report(Diagnostic::error(function.span, message).with_help("C can take only `uniform` values"));
        }
        for Parameter { ty, span, .. } in &function.parameters {
            if ty.has_lanes() {
                let error = Diagnostic::error(*span, format!("an exported function cannot take `{ty}`"));
                return self.report(error.with_help("C can pass only `uniform` values"));
            }
            let mut inner = ty.referent().innermost();
            while let Kind::Pointer(pointee) = &inner.kind {
                inner = pointee.innermost();
            }
            if matches!(inner.kind, Kind::Slice(_)) {
                return self.error(*span, "C has no pointers into `soa<>` data; take a reference");
            }
            if inner.is_varying() {
                self.warn(
                    *span,
                    "this parameter of an exported function points to varying data, whose size follows the target",
                );
            }
        }
        Ok(())
    }

    fn check_c_signature(&mut self, function: &Function) -> Result<()> {
        let parameters = function.parameters.iter().map(|parameter| (&parameter.ty, parameter.span));
        for (ty, span) in parameters.chain([(&function.signature.result, function.span)]) {
            // `__vectorcall` and `__regcall` have rules of their own for structs.
            let is_plain_c = !(function.traits.is_vectorcall || function.traits.is_regcall || self.options.vectorcall);
            let is_record = matches!(ty.kind, Kind::Struct(_) | Kind::Vector(..));
            if is_record && (ty.has_lanes() || !is_plain_c) || matches!(ty.kind, Kind::Slice(_)) {
                let error = Diagnostic::error(span, format!("`{ty}` cannot pass by value between C and ISPC"));
                return self.report(error.with_help("use a pointer or a reference"));
            }
        }
        Ok(())
    }

    /// Notes that the program uses `function`.
    pub(super) fn mark_used(&mut self, function: FunctionId, span: Span) -> Result<()> {
        self.pending.extend(self.dormant.remove(&function));
        let Function { name, traits, .. } = &self.program.functions[function];
        if traits.is_external_only {
            return self.error(span, format!("`{name}` is exported for C alone, so ISPC code cannot use it"));
        }
        if let Some(reason) = &traits.deprecation {
            self.warn(span, format!("`{name}` is deprecated{reason}"));
        }
        Ok(())
    }

    pub(super) fn check_body(&mut self, definition: Definition) {
        let Definition { function, syntax, template_arguments, instantiation } = definition;
        let in_library = self.program.functions[function].traits.is_library;
        let mut context = Context { in_library, function: Some(function), instantiation, ..Context::default() };
        template_arguments.into_iter().for_each(|(name, entity)| context.scopes.insert(name, entity));
        let body = self.within(context, |checker| {
            checker
                .scoped(|checker| checker.body(function, &syntax))
                .map(|()| std::mem::take(&mut checker.context.body))
        });
        if let (Ok(body), false) = (&body, in_library) {
            let findings = crate::lint::function(&self.program, &self.program.functions[function], body, self.sources);
            findings.warnings.into_iter().for_each(|it| self.diagnostics.push(it));
            self.program.counters.extend(findings.counters);
        }
        self.program.functions[function].body = body.ok();
    }

    fn body(&mut self, function: FunctionId, syntax: &ast::Function) -> Result<()> {
        let Function { name, signature, span, .. } = &self.program.functions[function];
        let (name, signature, span) = (*name, signature.clone(), *span);
        if !signature.result.is_void() {
            self.require_size(&signature.result, &format!("the result of `{name}`"), span)?;
        }
        for parameter in syntax.declarator.parameters().unwrap_or_default() {
            let (ty, span) = (self.parameter_type(&parameter.ty)?, parameter.ty.span());
            self.require_size(&ty, "this parameter", span)?;
            match parameter.ty.declarator.name {
                Some(name) => _ = self.provided_local(name, ty)?,
                None => {
                    _ = self.context.body.locals.push(Variable {
                        name: None,
                        ty,
                        alignment: None,
                        constant: None,
                        span,
                    })
                }
            }
        }
        let errors = self.diagnostics.error_count();
        // In ispc a variable of the outermost block may hide a parameter.
        let mut statements = self.block(syntax.body.as_deref().unwrap_or_default());
        if syntax.specifiers.qualifiers.has(Qualifier::Unmasked) && signature.convention == Convention::Task {
            statements = vec![crate::tree::StatementKind::Unmasked(statements).at(span)];
        }
        self.context.body.statements = goto::structure(self, statements)?;
        let is_sound = self.diagnostics.error_count() == errors && self.skipped_names.is_empty();
        if is_sound && !signature.result.is_void() && self.context.body.returns == 0 {
            self.warn(span, format!("`{name}` should return `{}`, but has no `return`", signature.result));
        }
        Ok(())
    }
}
