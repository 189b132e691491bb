//! `switch`, reduced to blocks and `if`. The cases run in order, and lanes that fall through join the next.

use abreast_base::{Diagnostic, Span, limits};
use rustc_hash::FxHashMap;

use super::Checker;
use super::control::{Construct, Switch, only_if};
use crate::Result;
use crate::operator::Binary;
use crate::syntax::ast;
use crate::tree::{Expr, Label, Statement, StatementKind};
use crate::types::{Kind, Scalar, Type};

/// A case, and the statements up to the next.
struct Arm {
    value: Option<i128>,
    label: Label,
    statements: Vec<Statement>,
}

fn equals(selector: &Expr, value: i128) -> Expr {
    Expr::test(Binary::Equal, selector.clone(), Expr::integer(value, selector.ty.clone(), selector.span))
}

/// For a uniform selector: a block ends at each case, and tests in the innermost jump there.
fn nested(selector: &Expr, end: Label, mut unreached: Vec<Statement>, arms: Vec<Arm>) -> Vec<Statement> {
    let exit = |label| StatementKind::Exit(label).at(selector.span);
    let tests = arms.iter().filter_map(|arm| Some(only_if(equals(selector, arm.value?), vec![exit(arm.label)])));
    let default = arms.iter().find(|arm| arm.value.is_none()).map_or(end, |arm| arm.label);
    let mut statements: Vec<Statement> = tests.chain([exit(default)]).collect();
    statements.append(&mut unreached);
    arms.into_iter().fold(statements, |earlier, arm| {
        [StatementKind::Block(arm.label, earlier).at(selector.span)].into_iter().chain(arm.statements).collect()
    })
}

impl Checker<'_> {
    pub(super) fn switch(&mut self, selector: &ast::Expr, body: &ast::Statement) -> Result<StatementKind> {
        let selector = self.value(selector)?;
        let is_wide = selector.ty.scalar().is_some_and(|scalar| scalar.is_integer() && scalar.bytes() == 8);
        let ty = Type::new(Kind::Scalar(if is_wide { Scalar::Int64 } else { Scalar::Int32 }), selector.ty.rate);
        let selector = self.convert(selector, &ty);
        let (end, is_varying) = (self.context.flow.new_label(), ty.is_varying());
        let switch = Switch { end, ty, cases: Vec::new(), places: FxHashMap::default() };
        self.context.flow.enclosing.push(Construct::Switch(switch));
        let body = self.diverging(is_varying, |checker| checker.branch(body));
        let Some(Construct::Switch(switch)) = self.context.flow.enclosing.pop() else { unreachable!("pushed above") };

        let (address, declaration) = self.hidden_local(selector?);
        // A variable of one case is still in scope in the next.
        let mut statements: Vec<Statement> = body.iter().filter_map(Statement::bare_declaration).collect();
        statements.push(declaration);
        let (unreached, arms) = self.split(body, &switch)?;
        let selector = Expr::load(address);
        statements.extend(if is_varying {
            self.flat(&selector, end, unreached, arms)
        } else {
            nested(&selector, end, unreached, arms)
        });
        Ok(StatementKind::Block(end, statements))
    }

    /// The statements before the first case, and the arms.
    fn split(&mut self, body: Vec<Statement>, switch: &Switch) -> Result<(Vec<Statement>, Vec<Arm>)> {
        let (mut unreached, mut arms) = (Vec::new(), Vec::<Arm>::new());
        for statement in body {
            match (&statement.kind, switch.cases.get(arms.len())) {
                (StatementKind::Anchor(anchor), Some(&(value, label))) if *anchor == label => {
                    arms.push(Arm { value, label, statements: Vec::new() });
                }
                _ => arms.last_mut().map_or(&mut unreached, |arm| &mut arm.statements).push(statement),
            }
        }
        match switch.cases.get(arms.len()) {
            Some((value, _)) => {
                self.error(switch.places[value], "a case cannot lie within a branch or a loop of its `switch`")
            }
            None => Ok((unreached, arms)),
        }
    }

    /// For a varying selector: one `if` after another, so that no mask waits for a later case.
    fn flat(&mut self, selector: &Expr, end: Label, unreached: Vec<Statement>, arms: Vec<Arm>) -> Vec<Statement> {
        let never = Expr::integer(0, selector.ty.with_component(Scalar::Bool), selector.span);
        let values: Vec<i128> = arms.iter().filter_map(|arm| arm.value).collect();
        let is_default = || {
            let is_named =
                values.iter().fold(never.clone(), |any, &value| Expr::test(Binary::Or, any, equals(selector, value)));
            is_named.inverse()
        };
        // Only a `goto` can lead there.
        let mut statements = vec![only_if(never.clone(), unreached)];
        let mut fell_through = None;
        for mut arm in arms {
            let matches = arm.value.map_or_else(is_default, |value| equals(selector, value));
            let runs =
                fell_through.into_iter().fold(matches, |matches, earlier| Expr::test(Binary::Or, matches, earlier));
            let (address, declaration) = self.hidden_local(runs);
            let has_left = arm
                .statements
                .last()
                .is_some_and(|last| matches!(last.kind, StatementKind::Exit(_) | StatementKind::Return(_)));
            fell_through = (!has_left).then(|| Expr::load(address.clone()));
            // These lanes match no later case, so they need not leave.
            arm.statements.pop_if(|last| matches!(last.kind, StatementKind::Exit(label) if label == end));
            statements.extend([declaration, only_if(Expr::load(address), arm.statements)]);
        }
        statements
    }

    pub(super) fn case(&mut self, expr: Option<&ast::Expr>, span: Span) -> Result<Label> {
        let value = expr.map(|expr| self.integer_constant(expr, "the value of a case")).transpose()?;
        let label = self.context.flow.new_label();
        let mut constructs = self.context.flow.enclosing.iter_mut().rev();
        let Some(switch) =
            constructs.find_map(|it| if let Construct::Switch(switch) = it { Some(switch) } else { None })
        else {
            return self.error(span, "a case must be inside a `switch`");
        };
        let value = value.zip(switch.ty.scalar()).map(|(value, scalar)| scalar.wrap(value));
        if let Some(earlier) = switch.places.insert(value, span) {
            return self.report(
                Diagnostic::error(span, "the `switch` already has this case").with_note(earlier, "first here"),
            );
        }
        if switch.cases.len() == limits::CASES {
            return self.error(span, format!("the `switch` passes the limit of {} cases", limits::CASES));
        }
        switch.cases.push((value, label));
        Ok(label)
    }
}
