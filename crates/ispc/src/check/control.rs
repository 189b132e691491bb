//! Branches and loops, reduced to `if`, blocks, loops and exits.

use abreast_base::{Diagnostic, Span, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::nested_foreach::is_one_foreach;
use crate::Result;

use crate::syntax::ast::{self, Name, Unroll};
use crate::tree::{Dimension, Expr, Foreach, Label, Statement, StatementKind};
use crate::types::{Kind, Rate, Scalar, Type};

/// The control flow around the statement being checked.
#[derive(Default)]
pub struct Flow {
    labels: u32,
    pub enclosing: Vec<Construct>,
    /// How many of the enclosing statements may switch lanes off.
    varying_depth: usize,
    /// Whether the next statement is all that a `foreach` holds, and is one too.
    is_next_alone: bool,
    /// Labels that an exit leads to.
    used: FxHashSet<Label>,
    pub named_labels: FxHashMap<Symbol, NamedLabel>,
}

pub struct NamedLabel {
    pub label: Label,
    pub definition: Option<Span>,
    /// Rises from each definition to the next.
    pub order: u32,
    pub first_use: Option<Span>,
    pub is_in_foreach: bool,
}

pub enum Construct {
    Loop { end: Label, next: Label },
    Foreach { keyword: &'static str, next: Label },
    Switch(Switch),
    Unmasked,
}

pub struct Switch {
    pub end: Label,
    pub ty: Type,
    /// In the order written. `default` has no value.
    pub cases: Vec<(Option<i128>, Label)>,
    pub places: FxHashMap<Option<i128>, Span>,
}

impl Flow {
    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    fn exit(&mut self, label: Label) -> StatementKind {
        self.used.insert(label);
        StatementKind::Exit(label)
    }

    fn foreach(&self) -> Option<&'static str> {
        self.enclosing
            .iter()
            .rev()
            .find_map(|it| if let Construct::Foreach { keyword, .. } = it { Some(*keyword) } else { None })
    }

    fn named_label(&mut self, name: Symbol) -> &mut NamedLabel {
        let label = self.new_label();
        self.named_labels.entry(name).or_insert(NamedLabel {
            label,
            definition: None,
            order: 0,
            first_use: None,
            is_in_foreach: false,
        })
    }
}

pub fn only_if(condition: Expr, then: Vec<Statement>) -> Statement {
    let span = condition.span;
    StatementKind::If { condition, then, otherwise: Vec::new(), is_coherent: false }.at(span)
}

fn is_varying(condition: &Result<Expr>) -> bool {
    condition.as_ref().is_ok_and(|condition| condition.ty.is_varying())
}

impl Checker<'_> {
    pub(super) fn diverging<T>(&mut self, is_varying: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        self.context.flow.varying_depth += usize::from(is_varying);
        let result = check(self);
        self.context.flow.varying_depth -= usize::from(is_varying);
        result
    }

    /// The body of a loop, in a block that `continue` leaves.
    pub(super) fn loop_body(
        &mut self,
        construct: impl FnOnce(Label) -> Construct,
        is_varying: bool,
        body: &ast::Statement,
    ) -> Vec<Statement> {
        let next = self.context.flow.new_label();
        self.context.flow.enclosing.push(construct(next));
        let statements = self.diverging(is_varying, |checker| checker.branch(body));
        self.context.flow.enclosing.pop();
        if self.context.flow.used.contains(&next) {
            vec![StatementKind::Block(next, statements).at(body.span)]
        } else {
            statements
        }
    }

    pub(super) fn branches(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Statement,
        otherwise: Option<&ast::Statement>,
        is_coherent: bool,
    ) -> Result<StatementKind> {
        let condition = self.condition(condition);
        let (then, otherwise) = self.diverging(is_varying(&condition), |checker| {
            (checker.branch(then), otherwise.map(|otherwise| checker.branch(otherwise)).unwrap_or_default())
        });
        Ok(StatementKind::If { condition: condition?, then, otherwise, is_coherent })
    }

    pub(super) fn serial_loop(&mut self, syntax: &ast::Loop, output: &mut Vec<Statement>) -> Result<StatementKind> {
        if let Some(start) = &syntax.start {
            _ = self.statement(start, output);
        }
        let end = self.context.flow.new_label();
        let condition = syntax.condition.as_ref().map(|condition| self.condition(condition));
        let step = syntax.step.as_ref().map(|step| self.effects(step));
        let is_varying = condition.as_ref().is_some_and(is_varying);
        let mut body = self.loop_body(|next| Construct::Loop { end, next }, is_varying, &syntax.body);
        if let Some(step) = step.transpose()? {
            let span = step.span;
            body.push(StatementKind::Evaluate(step).at(span));
        }
        if let Some(condition) = condition.transpose()? {
            let (span, position) = (condition.span, if syntax.tests_first { 0 } else { body.len() });
            let otherwise = vec![StatementKind::Exit(end).at(span)];
            let test = StatementKind::If { condition, then: Vec::new(), otherwise, is_coherent: syntax.is_coherent };
            body.insert(position, test.at(span));
        }
        Ok(StatementKind::Loop(end, body, syntax.unroll))
    }

    pub(super) fn foreach(
        &mut self,
        syntax: &[ast::Dimension],
        is_tiled: bool,
        unroll: Option<Unroll>,
        body: &ast::Statement,
    ) -> Result<StatementKind> {
        let mut masked = self.context.flow.enclosing.iter().rev().take_while(|it| !matches!(it, Construct::Unmasked));
        let is_nested = masked.any(|it| matches!(it, Construct::Foreach { keyword: "foreach" | "foreach_tiled", .. }));
        if is_nested && !(std::mem::take(&mut self.context.flow.is_next_alone) && self.has_uniform_bounds(syntax)) {
            return self.serial_foreach(syntax, body);
        }
        let ranges: Vec<_> = syntax.iter().map(|it| self.foreach_range(it)).collect();
        let index = Type::varying(Scalar::Int32).with_const(true);
        let variables: Vec<_> = syntax.iter().map(|it| self.provided_local(it.name, index.clone())).collect();
        let keyword = if is_tiled { "foreach_tiled" } else { "foreach" };
        let holds_one = is_one_foreach(body);
        self.context.flow.is_next_alone = holds_one;
        let mut body = self.loop_body(|next| Construct::Foreach { keyword, next }, true, body);
        let dimensions = variables.into_iter().zip(ranges);
        let dimensions = dimensions.map(|(variable, range)| Ok(Dimension { variable: variable?, range: range? }));
        let mut dimensions: Vec<_> = dimensions.collect::<Result<_>>()?;
        if let ([Statement { kind: StatementKind::Foreach(inner), .. }], true) = (&mut body[..], holds_one) {
            dimensions.append(&mut inner.dimensions);
            body = std::mem::take(&mut inner.body);
        }
        Ok(StatementKind::Foreach(Box::new(Foreach { dimensions, is_tiled, unroll, body })))
    }

    pub(super) fn foreach_active(&mut self, name: Name, body: &ast::Statement) -> Result<StatementKind> {
        let variable = self.provided_local(name, Type::uniform(Scalar::Int64).with_const(true))?;
        let body = self.loop_body(|next| Construct::Foreach { keyword: "foreach_active", next }, true, body);
        Ok(StatementKind::ForeachActive(variable, body))
    }

    pub(super) fn foreach_unique(
        &mut self,
        name: Name,
        values: &ast::Expr,
        body: &ast::Statement,
    ) -> Result<StatementKind> {
        let values = self.value(values)?;
        if !matches!(values.ty.kind, Kind::Scalar(_) | Kind::Enum(_) | Kind::Pointer(_)) {
            return self.error(
                values.span,
                format!("`foreach_unique` needs a number, an enum or a pointer, not `{}`", values.ty),
            );
        }
        let variable = self.provided_local(name, values.ty.with_rate(Rate::Uniform).with_const(true))?;
        let body = self.loop_body(|next| Construct::Foreach { keyword: "foreach_unique", next }, true, body);
        Ok(StatementKind::ForeachUnique(variable, values, body))
    }

    /// As in ispc, the braces open no scope: Embree uses the variables after them.
    pub(super) fn unmasked(&mut self, syntax: &[ast::Statement], output: &mut Vec<Statement>) -> StatementKind {
        self.context.flow.enclosing.push(Construct::Unmasked);
        let mut statements = Vec::new();
        syntax.iter().for_each(|statement| _ = self.statement(statement, &mut statements));
        self.context.flow.enclosing.pop();
        output.extend(statements.iter().filter_map(Statement::bare_declaration));
        StatementKind::Unmasked(statements)
    }

    pub(super) fn label(&mut self, label: &ast::Label) -> Result<Label> {
        match label {
            ast::Label::Case(expr) => self.case(Some(expr), expr.span),
            ast::Label::Default(span) => self.case(None, *span),
            ast::Label::Named(name) => {
                let is_in_foreach = self.context.flow.foreach().is_some();
                let order = self.context.flow.labels;
                let named = self.context.flow.named_label(name.text);
                (named.order, named.is_in_foreach) = (order, is_in_foreach);
                let Some(earlier) = named.definition.replace(name.span) else { return Ok(named.label) };
                let error = Diagnostic::error(name.span, format!("the label `{}` is already defined", name.text));
                self.report(error.with_note(earlier, "first defined here"))
            }
        }
    }

    pub(super) fn exit_break(&mut self, span: Span) -> Result<StatementKind> {
        match self.context.flow.enclosing.iter().rev().find(|it| !matches!(it, Construct::Unmasked)) {
            Some(&(Construct::Loop { end, .. } | Construct::Switch(Switch { end, .. }))) => {
                Ok(self.context.flow.exit(end))
            }
            Some(Construct::Foreach { keyword, .. }) => {
                self.error(span, format!("`break` cannot leave a `{keyword}` loop"))
            }
            _ => self.error(span, "`break` must be inside a loop or a `switch`"),
        }
    }

    pub(super) fn exit_continue(&mut self, span: Span) -> Result<StatementKind> {
        match self
            .context
            .flow
            .enclosing
            .iter()
            .rev()
            .find(|it| !matches!(it, Construct::Unmasked | Construct::Switch(_)))
        {
            Some(&(Construct::Loop { next, .. } | Construct::Foreach { next, .. })) => Ok(self.context.flow.exit(next)),
            _ => self.error(span, "`continue` must be inside a loop"),
        }
    }

    pub(super) fn note_return(&mut self, span: Span) -> Result<()> {
        self.context.body.returns += 1;
        match self.context.flow.foreach() {
            Some(keyword) => self.error(span, format!("`return` cannot leave a `{keyword}` loop")),
            None => Ok(()),
        }
    }

    pub(super) fn goto(&mut self, name: Name) -> Result<StatementKind> {
        if self.context.flow.varying_depth > 0 {
            return self.error(name.span, "`goto` is allowed only under uniform control flow");
        }
        let named = self.context.flow.named_label(name.text);
        named.first_use.get_or_insert(name.span);
        Ok(StatementKind::Goto(named.label))
    }
}
