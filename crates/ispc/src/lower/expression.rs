//! Expressions: the way in, addresses, assignments and conditional evaluation.

use abreast_ir::{self as ir, BranchHint, InstKind, Op, Value, Values};
use smallvec::smallvec;

use super::function::Lowering;
use super::operand::{Address, Lanes, Operand};
use super::types::{Entry, parts};
use crate::builtin::Builtin;
use crate::constant::Constant;
use crate::operator::Binary;
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Scalar, Type};

/// An operand of `&&`, `||` or `?:` with no more operations than this is cheaper to evaluate than to branch around.
const SPECULATION_BUDGET: u32 = 8;

impl Lowering<'_, '_> {
    /// The value of an expression that is no aggregate.
    pub fn parts(&mut self, expr: &Expr) -> Values {
        match self.operand(expr) {
            Operand::Parts(values) => values,
            _ => unreachable!("`{}` is an aggregate", expr.ty),
        }
    }

    pub fn scalar(&mut self, expr: &Expr) -> Value {
        self.parts(expr)[0]
    }

    pub fn scalars(&mut self, exprs: &[Expr]) -> Values {
        exprs.iter().map(|expr| self.scalar(expr)).collect()
    }

    pub fn address(&mut self, pointer: &Expr) -> Address {
        let parts = self.parts(pointer);
        self.follow(&parts, pointer.pointee())
    }

    pub fn operand(&mut self, expr: &Expr) -> Operand {
        let outer = self.ir.span;
        if expr.span != ir::Span::NONE {
            self.ir.span = expr.span;
        }
        let operand = self.evaluate(expr);
        self.ir.span = outer;
        operand
    }

    fn evaluate(&mut self, expr: &Expr) -> Operand {
        let ty = &expr.ty;
        Operand::Parts(match &expr.kind {
            ExprKind::Constant(constant) => self.constant(*constant, ty),
            ExprKind::Lanes(lanes) => smallvec![self.lanes(lanes)],
            ExprKind::LaneIndex => smallvec![self.ir.op(Op::LaneIndex, &[])],
            ExprKind::TaskVariable(index) => smallvec![self.task_variables[*index]],
            ExprKind::Local(local) => smallvec![self.locals[*local].expect("a variable is declared before its use")],
            ExprKind::Global(global) => {
                let global = self.unit.global(*global);
                smallvec![self.ir.global(global, &self.unit.module.globals[global])]
            }
            ExprKind::Function(function) => {
                let func = self.unit.function(*function, Entry::Ispc);
                smallvec![self.ir.value(InstKind::FunctionAddress(func), &[], ir::Type::PTR)]
            }
            ExprKind::Temporary(value) => {
                let value = self.operand(value);
                self.copied(&value, expr.pointee()).parts()
            }
            ExprKind::Member(base, index) => {
                let base = self.address(base);
                self.part(&base, *index as u32).parts()
            }
            ExprKind::Element(base, index) => {
                let (base, index) = (self.address(base), self.scalar(index));
                self.element(&base, index).parts()
            }
            ExprKind::Load(pointer) => {
                let address = self.address(pointer);
                return self.load(address);
            }
            ExprKind::Store(pointer, value) => return self.assign(pointer, value),
            ExprKind::Update { operator, address, operand, yields_old } => {
                self.update(*operator, address, operand, *yields_old)
            }
            ExprKind::Convert(operand) => return self.convert(operand, ty),
            ExprKind::BitCast(operand) => {
                let value = self.scalar(operand);
                smallvec![self.ir.convert(Op::Bitcast, value, parts(ty)[0])]
            }
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand),
            ExprKind::Binary(operator, left, right) if operator.is_logical() => self.logical(*operator, left, right),
            ExprKind::Binary(operator, left, right) => {
                let operands = (self.parts(left), self.parts(right));
                self.binary(*operator, (&operands.0, &left.ty), (&operands.1, &right.ty), ty)
            }
            ExprKind::Conditional(operands) => return self.conditional(operands, ty),
            ExprKind::Comma(left, right) => {
                self.operand(left);
                return self.operand(right);
            }
            ExprKind::Swizzle(vector, indices) => {
                let components = self.parts(vector);
                indices.iter().map(|&index| components[index]).collect()
            }
            ExprKind::Call(callee, arguments) => return self.call(callee, arguments, ty),
            ExprKind::Launch { counts, task, arguments } => self.launch(counts, task, arguments),
            ExprKind::New { count, initialiser } => self.allocate(ty, count.as_deref(), initialiser.as_deref()),
            ExprKind::Builtin(builtin, arguments) => self.builtin(builtin, arguments, ty),
        })
    }

    fn constant(&mut self, constant: Constant, ty: &Type) -> Values {
        match ty.scalar() {
            Some(scalar) => smallvec![self.ir.int(scalar.ir(), constant.bits(scalar) as i64)],
            None => self.zeros(ty),
        }
    }

    fn lanes(&mut self, lanes: &[Expr]) -> Value {
        let values = self.scalars(lanes);
        (0..).zip(&values).skip(1).fold(values[0], |all, (lane, &value)| {
            let lane = self.ir.int(ir::Type::I32, lane);
            self.ir.op(Op::Insert, &[all, lane, value])
        })
    }

    fn assign(&mut self, pointer: &Expr, value: &Expr) -> Operand {
        let (address, value) = (self.address(pointer), self.operand(value));
        self.store(&address, &value, Lanes::Active);
        value
    }

    fn update(&mut self, operator: Binary, pointer: &Expr, operand: &Expr, yields_old: bool) -> Values {
        let (address, right) = (self.address(pointer), self.parts(operand));
        let old = self.load_parts(&address);
        let new = match address.ty.component().zip(operand.ty.component()) {
            Some((own, common)) => {
                let update = |(&old, right)| {
                    let left = self.convert_number(old, own, common);
                    let result = self.scalar_binary(operator, left, right, Some(common));
                    self.convert_number(result, common, own)
                };
                old.iter().zip(right).map(update).collect()
            }
            None => self.binary(operator, (&old, &address.ty), (&right, &operand.ty), &address.ty),
        };
        self.store(&address, &Operand::Parts(new.clone()), Lanes::Active);
        if yields_old { old } else { new }
    }

    fn logical(&mut self, operator: Binary, left: &Expr, right: &Expr) -> Values {
        let (first, is_and) = (self.parts(left), operator == Binary::LogicalAnd);
        if matches!(left.ty.kind, Kind::Vector(..)) || is_speculable(right, &mut { SPECULATION_BUDGET }) {
            let (op, second) = (if is_and { Op::And } else { Op::Or }, self.parts(right));
            return first.into_iter().zip(second).map(|(first, second)| self.ir.op(op, &[first, second])).collect();
        }
        let needs_right = if is_and { first[0] } else { self.ir.op(Op::Not, &first) };
        let decided = self.ir.bool(!is_and);
        self.choose(
            needs_right,
            &right.ty,
            |this, is_needed| if is_needed { this.parts(right) } else { smallvec![decided] },
        )
    }

    /// An `if` whose branches give values of type `ty`.
    fn choose(&mut self, condition: Value, ty: &Type, mut branch: impl FnMut(&mut Self, bool) -> Values) -> Values {
        let results: Vec<ir::Type> = parts(ty).into_iter().map(Into::into).collect();
        self.ir.open_if(condition, BranchHint::None, &results);
        let then = branch(self, true);
        self.ir.yield_values(&then);
        self.ir.open_else();
        let otherwise = branch(self, false);
        self.ir.yield_values(&otherwise);
        self.ir.close()
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3], ty: &Type) -> Operand {
        let conditions = self.parts(condition);
        let arm = |is_then| if is_then { then } else { otherwise };
        if ty.is_aggregate() {
            let result = self.temporary(ty);
            self.choose(conditions[0], &Type::VOID, |this, is_then| {
                let value = this.operand(arm(is_then));
                this.store(&result, &value, Lanes::Active);
                Values::new()
            });
            return Operand::Fresh(result);
        }
        let is_cheap = [then, otherwise].into_iter().all(|arm| is_speculable(arm, &mut { SPECULATION_BUDGET }));
        if !is_cheap && !matches!(condition.ty.kind, Kind::Vector(..)) {
            return Operand::Parts(self.choose(conditions[0], ty, |this, is_then| this.parts(arm(is_then))));
        }
        let pairs = self.parts(then).into_iter().zip(self.parts(otherwise));
        Operand::Parts(
            pairs.zip(conditions.iter().cycle()).map(|((a, b), &condition)| self.ir.select(condition, a, b)).collect(),
        )
    }
}

/// Whether an expression has no effect, cannot trap, and takes no more operations than `budget` has left.
fn is_speculable(expr: &Expr, budget: &mut u32) -> bool {
    let mut spend = |cost: u32, operands: &[&Expr]| {
        budget.checked_sub(cost).is_some_and(|left| {
            *budget = left;
            operands.iter().all(|operand| is_speculable(operand, budget))
        })
    };
    match &expr.kind {
        ExprKind::Constant(_) | ExprKind::LaneIndex | ExprKind::TaskVariable(_) => true,
        ExprKind::Load(address) => is_always_valid(address),
        ExprKind::Convert(operand) if operand.ty.kind == expr.ty.kind => spend(0, &[operand]),
        ExprKind::Convert(operand) | ExprKind::BitCast(operand) | ExprKind::Unary(_, operand) => spend(1, &[operand]),
        ExprKind::Binary(operator, left, right) if operator.is_division() => {
            left.ty.component().is_some_and(Scalar::is_float) && spend(SPECULATION_BUDGET / 2, &[left, right])
        }
        ExprKind::Binary(_, left, right) => spend(1, &[left, right]),
        ExprKind::Conditional(operands) => spend(1, &operands.each_ref()),
        ExprKind::Builtin(Builtin::Row(op), arguments) => {
            op.row().is_pure() && !op.row().may_trap && spend(1, &arguments.iter().collect::<Vec<_>>())
        }
        _ => false,
    }
}

/// Whether an address is that of a variable or of a member of one.
fn is_always_valid(address: &Expr) -> bool {
    match &address.kind {
        ExprKind::Local(_) | ExprKind::Global(_) => true,
        ExprKind::Member(base, _) => is_always_valid(base),
        _ => false,
    }
}
