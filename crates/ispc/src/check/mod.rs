//! From the syntax tree to the checked program: names, types, conversions, overloads and templates.
//!
//! A function that returns `Err(Reported)` has given its diagnostic. Checking goes on at the next statement.

mod builtin;
mod call;
mod control;
mod convert;
mod expression;
mod foreach_range;
mod from_c;
mod function;
mod goto;
mod initialiser;
mod lossless;
mod mentions;
mod names;
mod nested_foreach;
mod operand;
mod operator;
mod overload;
mod place;
mod records;
mod statement;
mod switch;
mod template;
mod types;
mod variable;

use std::rc::Rc;

use abreast_base::{Diagnostic, Diagnostics, SourceMap, Span, Symbol};
use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use self::names::{Entity, Library, TemplateId};
use self::template::Template;
use crate::evaluate::Evaluator;
use crate::ids::FunctionId;
use crate::scopes::Scopes;
use crate::syntax::ast::{self, Item};
use crate::tree::{Body, Program};
use crate::types::{Layouts, Rate};
use crate::{Options, Reported, Result};

pub struct Checker<'a> {
    options: &'a Options,
    sources: &'a mut SourceMap,
    diagnostics: &'a mut Diagnostics,
    program: Program,
    /// The file scope of the user's program.
    file: FxHashMap<Symbol, Entity>,
    library: Library,
    templates: PrimaryMap<TemplateId, Template>,
    /// Library functions that nothing has used yet.
    dormant: FxHashMap<FunctionId, Definition>,
    /// Bodies to check once the current declaration is done.
    pending: Vec<Definition>,
    skipped_names: FxHashSet<Symbol>,
    context: Context,
    notes: Option<mentions::Notes>,
}

/// A function's body, with all that checking it needs.
struct Definition {
    function: FunctionId,
    syntax: Rc<ast::Function>,
    template_arguments: Vec<(Symbol, Entity)>,
    /// The uses of templates that led here, the latest first.
    instantiation: Option<Rc<Instantiation>>,
}

struct Instantiation {
    span: Span,
    name: String,
    depth: usize,
    /// What had been declared when the template was.
    horizon: template::Horizon,
}

/// Where in the program the checker stands.
#[derive(Default)]
struct Context {
    in_library: bool,
    /// The scopes within the file scope.
    scopes: Scopes<Entity>,
    function: Option<FunctionId>,
    body: Body,
    flow: control::Flow,
    /// The variables of the present declaration that will hide something once it ends.
    hiding: Vec<(crate::syntax::ast::Name, Entity)>,
    instantiation: Option<Rc<Instantiation>>,
    /// How many static variables the function has declared.
    statics: u32,
}

impl<'a> Checker<'a> {
    pub fn new(options: &'a Options, sources: &'a mut SourceMap, diagnostics: &'a mut Diagnostics) -> Checker<'a> {
        let program = Program {
            functions: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            structs: Vec::new(),
            exported_types: Vec::new(),
            layouts: Layouts::new(options.target),
            counters: Vec::new(),
        };
        Checker {
            options,
            sources,
            diagnostics,
            program,
            file: FxHashMap::default(),
            library: Library::default(),
            templates: PrimaryMap::new(),
            dormant: FxHashMap::default(),
            pending: Vec::new(),
            skipped_names: FxHashSet::default(),
            context: Context::default(),
            notes: None,
        }
    }

    pub fn check_unit(&mut self, unit: ast::Unit) {
        self.skipped_names = unit.skipped_names;
        for item in unit.items {
            if self.diagnostics.is_full() {
                break;
            }
            _ = self.item(&item);
            self.check_pending();
        }
    }

    /// None if there was an error.
    pub fn finish(mut self) -> Option<Program> {
        self.check_pending();
        (!self.diagnostics.has_errors()).then_some(self.program)
    }

    fn item(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Declaration(declaration) => self.declaration(declaration, &mut Vec::new()),
            Item::Function(function) => self.define_function(function),
            Item::Template(parameters, function) => self.declare_template(parameters, function),
            Item::Specialisation(function) => self.specialise(function),
            Item::Instantiation(function) => self.instantiate_explicitly(function),
            Item::ExportedTypes(names) => names.iter().try_for_each(|name| {
                let ty = self.type_name(name)?.bind(Rate::Uniform);
                self.program.exported_types.push(ty);
                Ok(())
            }),
        }
    }

    fn check_pending(&mut self) {
        while let Some(definition) = self.pending.pop().filter(|_| !self.diagnostics.is_full()) {
            self.check_body(definition);
        }
    }

    fn within<T>(&mut self, context: Context, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = check(self);
        self.context = outer;
        result
    }

    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.context.scopes.enter();
        let result = check(self);
        self.context.scopes.leave();
        result
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { layouts: &self.program.layouts, lane: None }
    }

    fn report<T>(&mut self, mut error: Diagnostic) -> Result<T> {
        if let Some(instantiation) = &self.context.instantiation {
            error = error.with_note(instantiation.span, format!("in `{}`, first used here", instantiation.name));
        }
        self.diagnostics.push(error);
        Err(Reported)
    }

    fn error<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        self.report(Diagnostic::error(span, message))
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        if !self.context.in_library {
            self.diagnostics.warning(span, message);
        }
    }
}
