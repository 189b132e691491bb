//! What names mean: scopes, the names built into the language, and the library, which is read as it is needed.

use std::cell::Cell;
use std::rc::Rc;

use abreast_base::{Diagnostic, Span, Symbol};
use cranelift_entity::entity_impl;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, Context};
use crate::builtin::Builtin;
use crate::ids::{FunctionId, GlobalId};
use crate::syntax::ast::{Base, Item, Name};
use crate::tree::{Expr, ExprKind, LocalId, TASK_VARIABLES};
use crate::types::{Convention, Scalar, Type};
use crate::{Reported, Result, library, stdlib};

/// Errors after which no more names are suggested.
const SUGGESTIONS: usize = 20;

#[derive(Clone, Debug)]
pub enum Entity {
    Type(Type),
    /// An enumerator, a template's argument, or a value built into the language.
    Value(Expr),
    Local(LocalId),
    Global(GlobalId),
    Functions(Rc<Vec<Callee>>),
    /// Its declaration had an error, so its uses get none.
    Faulty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TemplateId(u32);
entity_impl!(TemplateId);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Function(FunctionId),
    Template(TemplateId),
}

/// The file scope that all units of the library share.
#[derive(Default)]
pub struct Library {
    names: FxHashMap<Symbol, Entity>,
    loaded: FxHashSet<stdlib::Unit>,
    /// Items of loaded units, under each name that they declare. An item is taken out when it is declared.
    undeclared: FxHashMap<Symbol, Vec<Rc<Cell<Option<Item>>>>>,
}

fn declared_names(item: &Item) -> Vec<Name> {
    match item {
        Item::Declaration(declaration) => {
            let mut names: Vec<Name> = declaration.declarators.iter().filter_map(|(it, _)| it.name).collect();
            match &declaration.specifiers.base {
                Base::Struct { tag, members: Some(_), .. } => names.extend(tag),
                Base::Enum { tag, enumerators: Some(enumerators) } => {
                    names.extend(tag.iter().chain(enumerators.iter().map(|(name, _)| name)));
                }
                _ => {}
            }
            names
        }
        Item::Function(function)
        | Item::Template(_, function)
        | Item::Specialisation(function)
        | Item::Instantiation(function) => function.declarator.name.into_iter().collect(),
        Item::ExportedTypes(_) => Vec::new(),
    }
}

impl Checker<'_> {
    pub(super) fn file_scope(&mut self) -> &mut FxHashMap<Symbol, Entity> {
        if self.context.in_library { &mut self.library.names } else { &mut self.file }
    }

    pub(super) fn lookup(&mut self, name: Symbol) -> Option<Entity> {
        if let Some(entity) = self.context.scopes.get(name) {
            return Some(entity.clone());
        }
        match self.file.get(&name).filter(|_| !self.context.in_library).cloned() {
            Some(Entity::Functions(mut callees)) => {
                if !stdlib::is_beyond_ispc(name.as_str())
                    && let Some(Entity::Functions(more)) = self.lookup_in_library(name)
                {
                    Rc::make_mut(&mut callees).extend(more.iter());
                }
                Some(Entity::Functions(callees))
            }
            Some(entity) => Some(entity),
            None => self.predefined(name).or_else(|| self.lookup_in_library(name)),
        }
    }

    /// Whether [`Checker::lookup`] would find something. It reads no unit of the library.
    pub(super) fn has_meaning(&mut self, name: Symbol) -> bool {
        self.context.scopes.get(name).is_some()
            || self.file.contains_key(&name)
            || self.predefined(name).is_some()
            || (!self.options.no_stdlib && stdlib::is_type(name.as_str()).is_some())
    }

    /// What `name` means in the scope that a declaration here would go into.
    pub(super) fn lookup_innermost(&mut self, name: Symbol) -> Option<Entity> {
        match self.context.function {
            Some(_) => self.context.scopes.get_innermost(name).cloned(),
            None => self.file_scope().get(&name).cloned(),
        }
    }

    pub(super) fn bind(&mut self, name: Symbol, entity: Entity) {
        match self.context.function {
            Some(_) => self.context.scopes.insert(name, entity),
            None => _ = self.file_scope().insert(name, entity),
        }
    }

    /// Gives a new name its meaning.
    pub(super) fn declare(&mut self, name: Name, entity: Entity) -> Result<()> {
        self.note_declaration(name, &entity);
        match (self.lookup_innermost(name.text), &entity) {
            (Some(Entity::Type(old)), Entity::Type(new)) if old == *new => {}
            (None | Some(Entity::Faulty), _) => self.bind(name.text, entity),
            (Some(old), _) => return self.already_declared(name, &old),
        }
        Ok(())
    }

    pub(super) fn already_declared<T>(&mut self, name: Name, old: &Entity) -> Result<T> {
        let earlier = match old {
            Entity::Local(local) => self.context.body.locals[*local].span,
            Entity::Global(global) => self.program.globals[*global].variable.span,
            Entity::Value(value) => value.span,
            Entity::Functions(callees) => self.callee_span(callees[0]),
            Entity::Type(_) | Entity::Faulty => Span::NONE,
        };
        let error = Diagnostic::error(name.span, format!("`{}` is already declared in this scope", name.text));
        self.report(if earlier == Span::NONE { error } else { error.with_note(earlier, "first declared here") })
    }

    pub(super) fn callee_span(&self, callee: Callee) -> Span {
        match callee {
            Callee::Function(function) => self.program.functions[function].span,
            Callee::Template(template) => self.templates[template].name.span,
        }
    }

    /// Functions belong to the file scope, wherever they are declared.
    pub(super) fn overloads_of(&mut self, name: Name) -> Result<Rc<Vec<Callee>>> {
        match self.file_scope().get(&name.text).cloned() {
            Some(Entity::Functions(callees)) => Ok(callees),
            None | Some(Entity::Faulty) => Ok(Rc::default()),
            Some(other) => self.already_declared(name, &other),
        }
    }

    pub(super) fn add_overload(&mut self, name: Symbol, callee: Callee) {
        match self.file_scope().entry(name).or_insert(Entity::Faulty) {
            Entity::Functions(callees) => Rc::make_mut(callees).push(callee),
            other => *other = Entity::Functions(Rc::new(vec![callee])),
        }
    }

    pub(super) fn size_type(&self) -> Scalar {
        Scalar::integer(if self.options.addressing_64 { self.options.target.pointer_bytes() } else { 4 }, false)
    }

    fn predefined(&self, name: Symbol) -> Option<Entity> {
        let value = |kind, ty| Some(Entity::Value(Expr::new(kind, ty, Span::NONE)));
        let integer = |bytes, is_signed| Some(Entity::Type(Type::unbound(Scalar::integer(bytes, is_signed))));
        let target = self.options.target;
        match name.as_str() {
            "programCount" => {
                Some(Entity::Value(Expr::integer(target.width, Type::uniform(Scalar::Int32), Span::NONE).computed()))
            }
            "programIndex" => value(ExprKind::LaneIndex, Type::varying(Scalar::Int32)),
            "__mask" => value(ExprKind::Builtin(Builtin::MASK, Vec::new()), Type::varying(Scalar::Bool)),
            "size_t" => integer(self.size_type().bytes(), false),
            "uintptr_t" | "intptr_t" | "ptrdiff_t" => integer(target.pointer_bytes(), name != "uintptr_t"),
            other => {
                let in_task = self.program.functions[self.context.function?].signature.convention == Convention::Task;
                let index = TASK_VARIABLES.iter().position(|&variable| in_task && variable == other)?;
                value(ExprKind::TaskVariable(index), Type::uniform(Scalar::Uint32))
            }
        }
    }

    fn lookup_in_library(&mut self, name: Symbol) -> Option<Entity> {
        if self.options.no_stdlib {
            return None;
        }
        for &unit in stdlib::units_defining(name.as_str()) {
            self.load_unit(unit);
        }
        for item in self.library.undeclared.remove(&name).into_iter().flatten().filter_map(|item| item.take()) {
            _ = self.within(Context { in_library: true, ..Context::default() }, |checker| checker.item(&item));
        }
        self.library.names.get(&name).cloned()
    }

    fn load_unit(&mut self, unit: stdlib::Unit) {
        if !self.library.loaded.insert(unit) {
            return;
        }
        for item in library::parse(unit, self.options, self.sources, self.diagnostics).items {
            let names = declared_names(&item);
            let item = Rc::new(Cell::new(Some(item)));
            for name in names {
                self.library.undeclared.entry(name.text).or_default().push(item.clone());
            }
        }
    }

    /// Checks the body of every function of the library but its templates.
    pub fn use_whole_library(&mut self) {
        stdlib::units().for_each(|unit| self.load_unit(unit));
        let mut names: Vec<Symbol> = self.library.undeclared.keys().copied().collect();
        names.sort();
        for name in names {
            self.lookup_in_library(name);
        }
        for function in self.program.functions.keys() {
            self.pending.extend(self.dormant.remove(&function));
            self.program.functions[function].traits.is_internal = false;
        }
    }

    pub(super) fn undeclared<T>(&mut self, name: Symbol, span: Span) -> Result<T> {
        self.offer_names(name);
        if self.skipped_names.contains(&name) {
            return Err(Reported);
        }
        let error = Diagnostic::error(span, format!("`{name}` is not declared"));
        if TASK_VARIABLES.contains(&name.as_str()) {
            return self.report(error.with_help("it exists only in a `task` function"));
        }
        if let Some(own) = super::from_c::counterpart(name.as_str()) {
            return self.report(error.with_help(format!("ISPC calls it `{own}`")));
        }
        // A suggestion takes a look at every name.
        if self.diagnostics.error_count() >= SUGGESTIONS {
            return self.report(error);
        }
        let predefined = ["programCount", "programIndex"].map(Symbol::intern);
        let names = self.context.scopes.names().chain(self.file.keys().copied()).chain(predefined);
        let error = suggest(error, name, names);
        self.report(error)
    }
}

/// Adds the name among `candidates` that `name` is most likely a slip for.
pub fn suggest(error: Diagnostic, name: Symbol, candidates: impl Iterator<Item = Symbol>) -> Diagnostic {
    let name = name.as_str();
    let tolerance = (name.len() / 3).min(3);
    let near = candidates.filter(|it| name.len() <= 64 && it.as_str().len().abs_diff(name.len()) <= tolerance);
    match near.map(|it| (strsim::osa_distance(name, it.as_str()), it)).min() {
        Some((distance, nearest)) if distance <= tolerance => error.with_help(format!("did you mean `{nearest}`?")),
        _ => error,
    }
}
