//! Exported functions that need not be compiled twice.
//!
//! C calls an exported function with every lane on, and ISPC code under its own mask. Most such functions do all their
//! varying work inside `foreach`, so the mask makes no difference and the second entry can just call the first.

use abreast_ir::{self as ir, Builder, Func, Module, Op, Param, Value, Values};
use rustc_hash::FxHashMap;

use crate::builtin::Builtin;
use crate::ids::FunctionId;
use crate::tree::{Expr, ExprKind, Initialiser, Program, Statement, StatementKind};
use crate::types::{Convention, Kind};

/// Calls followed within one another before the answer is taken to be no.
const CALL_DEPTH: u32 = 8;

/// The body of `func` as a call of `callee`, which has the same parameters or their bits.
pub fn forward(module: &Module, func: Func, callee: Func) -> ir::Function {
    let (mut function, signature) = (module.functions[func].declaration(), &module.functions[callee].signature);
    let mut builder = Builder::define(&mut function);
    let arguments = builder.params();
    let arguments = reinterpret(&mut builder, &arguments, &signature.params);
    let results = builder.call(callee, signature, &arguments);
    let results = reinterpret(&mut builder, &results, &module.functions[func].signature.results);
    builder.return_values(&results);
    function
}

fn reinterpret(builder: &mut Builder, values: &[Value], params: &[Param]) -> Values {
    let one = |(&value, param): (&Value, &Param)| {
        if builder.ty(value) == param.ty { value } else { builder.convert(Op::Bitcast, value, param.ty.scalar) }
    };
    values.iter().zip(params).map(one).collect()
}

pub struct MaskUse<'a> {
    program: &'a Program,
    known: FxHashMap<FunctionId, bool>,
    depth: u32,
}

impl<'a> MaskUse<'a> {
    pub fn new(program: &'a Program) -> MaskUse<'a> {
        MaskUse { program, known: FxHashMap::default(), depth: 0 }
    }

    /// A masked function takes a short vector as its elements, and an exported one as a struct.
    pub fn can_forward(&mut self, id: FunctionId) -> bool {
        let parameters = &self.program.functions[id].signature.parameters;
        !parameters.iter().any(|ty| matches!(ty.kind, Kind::Vector(..))) && self.ignores_mask(id)
    }

    /// Whether a function surely does the same whichever lanes are on.
    fn ignores_mask(&mut self, id: FunctionId) -> bool {
        let function = &self.program.functions[id];
        if function.signature.convention == Convention::Unmasked {
            return true;
        }
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let Some(body) = function.body.as_ref().filter(|_| self.depth < CALL_DEPTH) else { return false };
        self.known.insert(id, false);
        self.depth += 1;
        let ignores = !function.signature.result.has_lanes() && self.statements(&body.statements);
        self.depth -= 1;
        self.known.insert(id, ignores);
        ignores
    }

    fn statements(&mut self, statements: &[Statement]) -> bool {
        statements.iter().all(|statement| match &statement.kind {
            StatementKind::Evaluate(expr) | StatementKind::Return(Some(expr)) | StatementKind::Delete(expr) => {
                self.expr(expr)
            }
            StatementKind::Declare(_, initialiser) => {
                initialiser.iter().all(|initialiser| self.initialiser(initialiser))
            }
            StatementKind::If { condition, then, otherwise, .. } => {
                self.expr(condition) && self.statements(then) && self.statements(otherwise)
            }
            StatementKind::Block(_, body) | StatementKind::Loop(_, body, _) => self.statements(body),
            StatementKind::Foreach(foreach) => {
                foreach.dimensions.iter().all(|it| self.expr(&it.range.start) && self.expr(&it.range.end))
            }
            StatementKind::Print(_, arguments) => self.exprs(arguments),
            StatementKind::Exit(_) | StatementKind::Return(None) | StatementKind::Sync => true,
            _ => false,
        })
    }

    /// A variable is initialised in all lanes.
    fn initialiser(&mut self, initialiser: &Initialiser) -> bool {
        match initialiser {
            Initialiser::Value(Expr { kind: ExprKind::Convert(value), .. }) => self.expr(value),
            Initialiser::Value(value) => self.expr(value),
            Initialiser::List(parts) => parts.iter().all(|part| self.initialiser(part)),
        }
    }

    fn exprs(&mut self, exprs: &[Expr]) -> bool {
        exprs.iter().all(|expr| self.expr(expr))
    }

    fn callee(&mut self, callee: &Expr) -> bool {
        matches!(callee.kind, ExprKind::Function(function) if self.ignores_mask(function))
    }

    /// Whether an expression is uniform through and through.
    fn expr(&mut self, expr: &Expr) -> bool {
        !expr.ty.has_lanes()
            && match &expr.kind {
                ExprKind::Constant(_) | ExprKind::TaskVariable(_) => true,
                ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Function(_) => true,
                ExprKind::Temporary(operand)
                | ExprKind::Member(operand, _)
                | ExprKind::Load(operand)
                | ExprKind::Convert(operand)
                | ExprKind::BitCast(operand)
                | ExprKind::Unary(_, operand)
                | ExprKind::Swizzle(operand, _) => self.expr(operand),
                ExprKind::Element(left, right)
                | ExprKind::Store(left, right)
                | ExprKind::Update { address: left, operand: right, .. }
                | ExprKind::Binary(_, left, right)
                | ExprKind::Comma(left, right) => self.expr(left) && self.expr(right),
                ExprKind::Conditional(operands) => self.exprs(&operands[..]),
                ExprKind::Call(callee, arguments) => self.exprs(arguments) && self.callee(callee),
                ExprKind::Launch { counts, task, arguments } => {
                    self.exprs(&counts[..]) && self.exprs(arguments) && self.callee(task)
                }
                ExprKind::New { count, initialiser: None } => count.iter().all(|count| self.expr(count)),
                ExprKind::Builtin(Builtin::StreamStore, _) => false,
                ExprKind::Builtin(_, arguments) => self.exprs(arguments),
                ExprKind::Lanes(_) | ExprKind::LaneIndex | ExprKind::New { .. } => false,
            }
    }
}
