//! Declarations of variables and of names for types.

use abreast_base::{Diagnostic, limits};

use super::Checker;
use super::names::Entity;
use crate::Result;
use crate::constant::Data;
use crate::evaluate::{Evaluator, Fault};
use crate::ids::GlobalId;
use crate::syntax::ast::{self, Base, Declaration, Declarator, Name, Qualifier, Specifiers};
use crate::tree::{Expr, ExprKind, Global, Initialiser, LocalId, Statement, StatementKind, Variable};
use crate::types::{Kind, Rate, Type};

impl Checker<'_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration, output: &mut Vec<Statement>) -> Result<()> {
        let specifiers = &declaration.specifiers;
        let base = self.base_type(specifiers);
        for (declarator, initialiser) in &declaration.declarators {
            let Some(name) = declarator.name else { continue };
            let ty = base.clone().and_then(|base| self.derived_type(base, specifiers, declarator));
            let declared = ty.and_then(|ty| self.declarator(name, ty, specifiers, declarator, initialiser.as_ref()));
            match declared {
                Ok(statement) => output.extend(statement),
                Err(_) if self.lookup_innermost(name.text).is_none() => self.bind(name.text, Entity::Faulty),
                Err(_) => {}
            }
        }
        for (name, entity) in std::mem::take(&mut self.context.hiding) {
            _ = self.declare(name, entity);
        }
        if declaration.declarators.is_empty() && !matches!(specifiers.base, Base::Struct { .. } | Base::Enum { .. }) {
            self.warn(specifiers.span, "this declares nothing");
        }
        base.map(drop)
    }

    fn declarator(
        &mut self,
        name: Name,
        ty: Type,
        specifiers: &Specifiers,
        declarator: &Declarator,
        initialiser: Option<&ast::Initialiser>,
    ) -> Result<Option<Statement>> {
        let qualifiers = specifiers.qualifiers;
        let is_typedef = qualifiers.has(Qualifier::Typedef);
        if is_typedef || ty.signature().is_some() {
            if let Some(initialiser) = initialiser {
                return self.error(initialiser.span(), "only a variable can have an initialiser");
            }
            if is_typedef {
                self.typedef(name, ty)?;
            } else {
                self.declare_function(name, &ty, specifiers, declarator)?;
            }
            return Ok(None);
        }
        let ty = self.sized_by(ty.bind(Rate::Varying), initialiser)?;
        let is_extern = qualifiers.first_of(&[Qualifier::Extern, Qualifier::ExternC]).is_some();
        if !is_extern || initialiser.is_some() || ty.is_void() {
            self.require_size(&ty, &format!("the variable `{}`", name.text), name.span)?;
        }
        if ty.is_reference() && initialiser.is_none() && !is_extern {
            return self.error(name.span, format!("the reference `{}` needs an initialiser", name.text));
        }
        let is_static = qualifiers.has(Qualifier::Static);
        if ty.is_const && initialiser.is_none() && !is_extern && !is_static && self.context.function.is_some() {
            return self.error(name.span, format!("`{}` is `const`, so it needs an initialiser", name.text));
        }
        let alignment = self.alignment(&specifiers.attributes)?;
        let variable = Variable { name: Some(name.text), ty, alignment, constant: None, span: name.span };
        if self.context.function.is_some() && !is_extern && !is_static {
            return self.local(name, variable, initialiser);
        }
        let global = match self.context.function {
            Some(_) if is_static => self.static_local(name, variable)?,
            _ => self.file_variable(name, variable, is_static)?,
        };
        if !is_extern || initialiser.is_some() {
            self.define_global(name, global, initialiser)?;
        }
        Ok(None)
    }

    fn typedef(&mut self, name: Name, ty: Type) -> Result<()> {
        match &ty.kind {
            Kind::Struct(definition) => definition.name.update(|tag| tag.or(Some(name.text))),
            Kind::Enum(definition) => definition.name.update(|tag| tag.or(Some(name.text))),
            _ => {}
        }
        self.declare(name, Entity::Type(ty))
    }

    /// Declares a variable that a statement provides, such as the index of a `foreach`.
    pub(super) fn provided_local(&mut self, name: Name, ty: Type) -> Result<LocalId> {
        let variable = Variable { name: Some(name.text), ty, alignment: None, constant: None, span: name.span };
        let local = self.context.body.locals.push(variable);
        self.declare(name, Entity::Local(local))?;
        Ok(local)
    }

    /// A variable without a name, and the statement that gives it `value`.
    pub(super) fn hidden_local(&mut self, value: Expr) -> (Expr, Statement) {
        let (ty, span) = (value.ty.clone(), value.span);
        let variable = Variable { name: None, ty: ty.clone(), alignment: None, constant: None, span };
        let local = self.context.body.locals.push(variable);
        let address = Expr::new(ExprKind::Local(local), ty.address(Rate::Uniform), span);
        (address, StatementKind::Declare(local, Some(Initialiser::Value(value))).at(span))
    }

    fn local(
        &mut self,
        name: Name,
        variable: Variable,
        syntax: Option<&ast::Initialiser>,
    ) -> Result<Option<Statement>> {
        let ty = variable.ty.clone();
        let local = self.context.body.locals.push(variable);
        self.declare_variable(name, Entity::Local(local))?;
        let Some(syntax) = syntax else { return Ok(Some(StatementKind::Declare(local, None).at(name.span))) };
        let initialiser = self.initialiser(syntax, &ty)?;
        self.context.body.locals[local].constant = self.known_value(&ty, &initialiser);
        // A constant table need not be filled on each call.
        if ty.is_const
            && matches!(ty.kind, Kind::Array(..))
            && let Ok(data) = Data::new(&initialiser, &ty, &self.program.layouts)
        {
            let alignment = self.context.body.locals[local].alignment;
            let variable = Variable { name: Some(name.text), ty, alignment, constant: None, span: name.span };
            let global = self.add_internal_global(name, variable, Some(data));
            match self.context.hiding.last_mut().filter(|(last, _)| last.text == name.text) {
                Some((_, entity)) => *entity = Entity::Global(global),
                None => self.bind(name.text, Entity::Global(global)),
            }
            return Ok(None);
        }
        Ok(Some(StatementKind::Declare(local, Some(initialiser)).at(name.span)))
    }

    /// As in ispc, a name hides another only after its whole declaration: `float t = 2 * t;` reads the outer `t`.
    fn declare_variable(&mut self, name: Name, entity: Entity) -> Result<()> {
        if self.context.in_library || self.lookup_innermost(name.text).is_some() || !self.has_meaning(name.text) {
            return self.declare(name, entity);
        }
        self.context.hiding.push((name, entity));
        Ok(())
    }

    /// What reading a `const` scalar gives, if that is known now.
    fn known_value(&self, ty: &Type, initialiser: &Initialiser) -> Option<Expr> {
        let Initialiser::Value(value) = initialiser else { return None };
        ty.scalar().filter(|_| ty.is_const)?;
        let fold = |lane, rate| {
            let constant = Evaluator { lane, ..self.evaluator() }.value(value)?;
            Some(Expr::new(ExprKind::Constant(constant), value.ty.with_rate(rate), value.span))
        };
        fold(None, ty.rate).or_else(|| {
            // In a function it is better read from its variable, where the optimiser can see how it was made.
            let is_needed = ty.is_varying() && self.context.function.is_none();
            let lanes =
                (0..self.options.target.width).map(|lane| fold(Some(lane), Rate::Uniform).filter(|_| is_needed));
            Some(Expr::new(ExprKind::Lanes(lanes.collect::<Option<_>>()?), value.ty.clone(), value.span))
        })
    }

    fn add_internal_global(&mut self, name: Name, variable: Variable, data: Option<Data>) -> GlobalId {
        let symbol = format!("{}.{}", name.text, self.program.globals.len());
        self.program.globals.push(Global { variable, symbol, is_internal: true, is_common: false, data })
    }

    fn static_local(&mut self, name: Name, variable: Variable) -> Result<GlobalId> {
        let global = self.add_internal_global(name, variable, None);
        self.context.statics += 1;
        let (function, own) =
            (self.context.function.map(|it| &self.program.functions[it]), &mut self.program.globals[global]);
        if let Some(function) = function.filter(|it| it.traits.is_common && !own.variable.ty.is_const) {
            let any_gang = function.symbol.rsplit_once("_x").map_or(&*function.symbol, |(start, _)| start);
            (own.symbol, own.is_common) = (format!("{any_gang}.{}.{}", name.text, self.context.statics), true);
        }
        self.declare_variable(name, Entity::Global(global))?;
        Ok(global)
    }

    /// Declares a variable of the file scope, or finds its earlier declaration.
    fn file_variable(&mut self, name: Name, variable: Variable, is_static: bool) -> Result<GlobalId> {
        let global = match self.file_scope().get(&name.text).cloned() {
            Some(Entity::Global(global)) => self.redeclare(name, global, variable)?,
            None | Some(Entity::Faulty) if is_static || self.context.in_library => {
                self.add_internal_global(name, variable, None)
            }
            None | Some(Entity::Faulty) => {
                let symbol = name.text.to_string();
                self.program.globals.push(Global { variable, symbol, is_internal: false, is_common: false, data: None })
            }
            Some(other) => return self.already_declared(name, &other),
        };
        self.file_scope().insert(name.text, Entity::Global(global));
        self.note_mention(name, &Entity::Global(global));
        self.bind(name.text, Entity::Global(global));
        Ok(global)
    }

    fn redeclare(&mut self, name: Name, global: GlobalId, new: Variable) -> Result<GlobalId> {
        let old = &mut self.program.globals[global].variable;
        match (&old.ty.kind, &new.ty.kind) {
            (Kind::Array(ours, None), Kind::Array(theirs, _)) if ours == theirs => old.ty = new.ty,
            (Kind::Array(ours, _), Kind::Array(theirs, None)) if ours == theirs => {}
            _ if old.ty == new.ty => {}
            _ => {
                let error = Diagnostic::error(name.span, format!("`{}` is declared again as `{}`", name.text, new.ty));
                let error = error.with_note(old.span, format!("first declared here as `{}`", old.ty));
                return self.report(error);
            }
        }
        old.alignment = old.alignment.max(new.alignment);
        Ok(global)
    }

    fn define_global(&mut self, name: Name, global: GlobalId, syntax: Option<&ast::Initialiser>) -> Result<()> {
        if self.program.globals[global].data.replace(Data::default()).is_some() {
            return self.already_declared(name, &Entity::Global(global));
        }
        let Some(syntax) = syntax else { return Ok(()) };
        let ty = self.program.globals[global].variable.ty.clone();
        let initialiser = self.initialiser(syntax, &ty)?;
        if !self.context.in_library {
            crate::lint::narrow_literals(&initialiser, self.sources)
                .into_iter()
                .for_each(|it| self.diagnostics.push(it));
        }
        let data = Data::new(&initialiser, &ty, &self.program.layouts).or_else(|fault| match fault {
            Fault::NotConstant(span) => {
                self.error(span, format!("the initialiser of `{}` must be known at compile time", name.text))
            }
            Fault::TooFar(span) => self.error(
                span,
                format!("this passes the limit of {} MiB of initialised data", limits::INITIALISED_BYTES >> 20),
            ),
        })?;
        self.program.globals[global].variable.constant = self.known_value(&ty, &initialiser);
        self.program.globals[global].data = Some(data);
        Ok(())
    }
}
