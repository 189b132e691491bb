//! Statements.

use abreast_ir::{self as ir, BranchHint, Inst, InstKind, PrintAs, PrintPiece, Stream};

use super::function::Lowering;
use super::operand::Lanes;
use crate::builtin::Builtin;
use crate::syntax::ast::Unroll;
use crate::tree::{Expr, ExprKind, Label, Statement, StatementKind};
use crate::types::Scalar;

impl Lowering<'_, '_> {
    pub fn statements(&mut self, statements: &[Statement]) {
        let mut before = self.ir.span;
        for statement in statements {
            if statement.span != ir::Span::NONE {
                self.show_mask(before);
                (self.ir.span, before) = (statement.span, statement.span);
            }
            self.statement(&statement.kind);
        }
    }

    fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Evaluate(expr) => _ = self.operand(expr),
            StatementKind::Declare(local, initialiser) => {
                let address = self.declare(*local);
                if let Some(initialiser) = initialiser {
                    self.initialise(&address, initialiser, Lanes::All);
                }
            }
            StatementKind::If { condition, then, otherwise, is_coherent } => {
                self.branch(condition, then, otherwise, *is_coherent)
            }
            StatementKind::Block(label, body) => {
                let block = self.ir.open_block(&[]);
                self.labelled(*label, block, body);
            }
            StatementKind::Loop(label, body, unroll) => {
                let repeat = self.ir.open_loop(self.unroll(*unroll), &[], &[]);
                self.labelled(*label, repeat, body);
            }
            StatementKind::Exit(label) => self.ir.exit(self.labels[label], &[]),
            StatementKind::Unmasked(body) => {
                self.ir.open_unmasked(&[]);
                self.statements(body);
                self.ir.close();
            }
            StatementKind::Foreach(foreach) => self.foreach(foreach),
            StatementKind::ForeachActive(variable, body) => self.foreach_active(*variable, body),
            StatementKind::ForeachUnique(variable, values, body) => self.foreach_unique(*variable, values, body),
            StatementKind::Return(value) => self.return_statement(value.as_ref()),
            StatementKind::Print(texts, arguments) => self.print(texts, arguments),
            StatementKind::Delete(pointer) => self.delete(pointer),
            StatementKind::Sync => self.sync(),
            StatementKind::Anchor(_) | StatementKind::Goto(_) => unreachable!("the checker structures jumps"),
        }
    }

    fn labelled(&mut self, label: Label, construct: Inst, body: &[Statement]) {
        self.labels.insert(label, construct);
        self.statements(body);
        self.ir.close();
    }

    pub fn unroll(&self, unroll: Option<Unroll>) -> ir::Unroll {
        match unroll {
            None => ir::Unroll::Auto,
            Some(Unroll::Never | Unroll::Times(1)) => ir::Unroll::Never,
            Some(Unroll::Fully) => ir::Unroll::Fully,
            Some(Unroll::Times(count)) => ir::Unroll::By(count),
        }
    }

    fn branch(&mut self, condition: &Expr, then: &[Statement], otherwise: &[Statement], is_coherent: bool) {
        let hint = match condition.kind {
            ExprKind::Builtin(Builtin::Rare, _) => BranchHint::Rare,
            _ if is_coherent => BranchHint::Coherent,
            _ => BranchHint::None,
        };
        let condition = self.scalar(condition);
        let span = self.ir.span;
        self.ir.open_if(condition, hint, &[]);
        self.statements(then);
        self.ir.open_else();
        self.ir.span = span;
        self.statements(otherwise);
        self.ir.close();
    }

    fn print(&mut self, texts: &[Vec<u8>], arguments: &[Expr]) {
        let values = self.scalars(arguments);
        let mut pieces = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            pieces.extend((!text.is_empty()).then(|| PrintPiece::Text(text.clone())));
            pieces.extend(arguments.get(index).map(|argument| {
                let print_as = match argument.ty.scalar() {
                    None => PrintAs::Pointer,
                    Some(Scalar::Bool) => PrintAs::Bool,
                    Some(scalar) if scalar.is_float() => PrintAs::Float,
                    Some(scalar) if scalar.is_signed() => PrintAs::Signed,
                    Some(_) => PrintAs::Unsigned,
                };
                PrintPiece::Value { print_as, varying: argument.ty.is_varying() }
            }));
        }
        self.ir.inst(InstKind::Print(ir::Print { stream: Stream::Out, pieces }.into()), &values, &[]);
    }
}
