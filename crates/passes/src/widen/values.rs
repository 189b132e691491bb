//! Values in their scalar and vector forms, operations, and calls.

use abreast_ir::{
    BranchHint, Choice, Flags, Inst, InstKind, Op, Param, PrintPiece, Scalar, Signature, Step, Type, Value, Values,
};

use super::Widener;
use super::versions::widen_signature;
use abreast_analysis::Shape;

impl Widener<'_> {
    /// What [`Widener::values`] holds for a value.
    pub(super) fn held(&mut self, value: Value) -> Value {
        if self.source.is_constant(value) {
            return self.out.function.import_constant(self.source, value);
        }
        match self.source.as_deref(value) {
            Some((deref, _)) if !matches!(deref.step, Step::Local(_)) => self.pointer(value),
            _ => self.values[value].expect("a value is widened before its users"),
        }
    }

    pub(super) fn vector(&mut self, value: Value) -> Value {
        let held = self.held(value);
        if self.out.ty(held).is_vector() {
            return held;
        }
        let base = self.out.splat(held, self.lanes);
        match (self.shapes.get(value), self.out.ty(base).scalar) {
            (Shape::Linear { stride, .. }, Scalar::Ptr) => {
                let steps = self.lane_steps(Scalar::I64, stride);
                self.out.op(Op::PtrAdd, &[base, steps])
            }
            (Shape::Linear { stride, .. }, scalar) => {
                let steps = self.lane_steps(scalar, stride);
                self.out.op(Op::Add, &[base, steps])
            }
            _ => base,
        }
    }

    /// The value of the first active lane.
    pub(super) fn scalar(&mut self, value: Value) -> Value {
        if self.shapes.is_uniform(value) {
            return self.held(value);
        } else if let Some(only) = self.only_lane {
            return self.in_lane(value, only.lane);
        }
        let (vector, bits) = (self.vector(value), self.out.op(Op::Ballot, &[self.mask]));
        let lane = self.lowest_lane(bits);
        self.out.op(Op::Extract, &[vector, lane])
    }

    pub(super) fn lowest_lane(&mut self, bits: Value) -> Value {
        let lane = self.out.op(Op::TrailingZeros, &[bits]);
        self.out.convert(Op::Trunc, lane, Scalar::I32)
    }

    pub(super) fn highest_lane(&mut self, bits: Value) -> Value {
        let zeros = self.out.op(Op::LeadingZeros, &[bits]);
        let lane = self.out.op_int(Op::Xor, zeros, 63);
        self.out.convert(Op::Trunc, lane, Scalar::I32)
    }

    /// `stride * lane`
    pub(super) fn lane_steps(&mut self, scalar: Scalar, stride: i64) -> Value {
        let steps = (0..i64::from(self.lanes)).map(|lane| lane.wrapping_mul(stride) as u64);
        self.out.function.constant_lanes(Type::vector(scalar, self.lanes), steps)
    }

    /// A value in the form of another's shape.
    pub(super) fn in_form_of(&mut self, value: Value, other: Value) -> Value {
        if self.shapes.get(other) == Shape::Varying { self.vector(value) } else { self.held(value) }
    }

    pub(super) fn held_type(&self, value: Value) -> Type {
        let ty = self.source.ty(value);
        if self.shapes.get(value) == Shape::Varying { ty.with_lanes(self.lanes) } else { ty }
    }

    /// `widened` may be a scalar where the shapes expected less.
    pub(super) fn define(&mut self, value: Value, widened: Value) {
        let needs_splat = self.out.ty(widened) != self.held_type(value);
        self.values[value] = Some(if needs_splat { self.out.splat(widened, self.lanes) } else { widened });
    }

    pub(super) fn passed(&mut self, value: Value, param: &Param) -> Value {
        if param.varying { self.vector(value) } else { self.scalar(value) }
    }

    pub(super) fn operation(&mut self, inst: Inst, op: Op, flags: Flags) {
        let data = &self.source[inst];
        let (row, args) = (op.row(), &data.args[..]);
        if let (Op::CompressStore, &[pointer, value, chosen]) = (op, args) {
            let operands = [self.scalar(pointer), self.vector(value), self.vector(chosen)];
            return self.out.effect(op, &operands);
        } else if row.has_effect() {
            return self.effect(inst, op);
        }
        let result = data.results[0];
        let (ty, shape) = (self.source.ty(result), self.shapes.get(result));
        // Overflow is ruled out only in active lanes.
        let in_any_lane = flags.without_promises();
        let widened = match op {
            Op::LaneIndex => self.out.int(ty, 0),
            Op::Width => self.out.int(ty, self.layout.width.into()),
            Op::Active => self.mask,
            _ if row.reads_other_lanes() => self.across_lanes(op, args, shape),
            _ if let Some(only) =
                self.only_lane.filter(|it| it.is_scalar && shape == Shape::Varying && !row.may_trap) =>
            {
                let operands: Values = args.iter().map(|&arg| self.in_lane(arg, only.lane)).collect();
                self.out.value(InstKind::Op(op, in_any_lane), &operands, ty)
            }
            // What all lanes agree on is mostly predicted, and would be slow to spread over a vector.
            Op::Select if shape == Shape::Varying && self.is_branch_or_vote(args[0]) => {
                let (condition, arms) = (self.held(args[0]), [self.vector(args[1]), self.vector(args[2])]);
                self.out.open_if(condition, BranchHint::None, &[ty.with_lanes(self.lanes)]);
                self.out.yield_values(&arms[..1]);
                self.out.open_else();
                self.out.yield_values(&arms[1..]);
                self.out.close()[0]
            }
            _ if shape == Shape::Varying => {
                let mut operands: Values = args.iter().map(|&arg| self.vector(arg)).collect();
                if row.may_trap && !self.all_on() {
                    self.guard_division(op, args[1], &mut operands);
                }
                let exact = if flags.has(Flags::NO_SIGNED_WRAP) { Flags::EXACT_IF_ACTIVE } else { Flags::NONE };
                self.out.value(InstKind::Op(op, in_any_lane | exact), &operands, ty.with_lanes(self.lanes))
            }
            // An idle lane 0 may be out of the range in which the active lanes extend exactly.
            Op::SExt | Op::ZExt if shape != Shape::Uniform => self.extended_base(result),
            _ => {
                let operands: Values = args.iter().map(|&arg| self.held(arg)).collect();
                let all_uniform = args.iter().all(|&arg| self.shapes.is_uniform(arg));
                let lane_is_active =
                    self.all_on() || (all_uniform && !self.maybe_empty && self.scalar_mask().is_none());
                self.out.value(InstKind::Op(op, if lane_is_active { flags } else { in_any_lane }), &operands, ty)
            }
        };
        self.define(result, widened);
    }

    fn is_branch_or_vote(&self, condition: Value) -> bool {
        let Some(data) = self.source.def_inst(condition).map(|inst| &self.source[inst]) else { return false };
        self.shapes.is_uniform(condition)
            && matches!(data.kind, InstKind::Op(Op::Any | Op::All, _) | InstKind::Block | InstKind::If(_))
    }

    /// Keeps idle lanes from trapping. A uniform divisor stays one: it is zero only if an active lane traps anyway.
    fn guard_division(&mut self, op: Op, divisor: Value, operands: &mut [Value]) {
        let overflows = matches!(op, Op::SDiv | Op::SRem) && self.source.as_int(divisor).is_none_or(|it| it == -1);
        let guarded = usize::from(!self.shapes.is_uniform(divisor));
        if guarded == 1 || overflows {
            let one = self.out.int(self.out.ty(operands[guarded]), 1);
            operands[guarded] = self.out.select(self.mask, operands[guarded], one);
        }
    }

    fn across_lanes(&mut self, op: Op, args: &[Value], shape: Shape) -> Value {
        match (op, self.shapes.get(args[0])) {
            (Op::Any | Op::All | Op::Extract | Op::Shuffle, Shape::Uniform) => return self.held(args[0]),
            (Op::Extract, Shape::Linear { .. }) if self.source.as_bits(args[1]) == Some(0) => {
                return self.held(args[0]);
            }
            (Op::Extract, _) if self.options.optimise => {
                let lane = self.scalar(args[1]);
                return self.in_lane(args[0], lane);
            }
            (Op::All, _) if self.values[args[0]].is_some_and(|it| Some(it) == self.tail_mask) => {
                return self.out.bool(false);
            }
            _ => {}
        }
        let op = if op == Op::Shuffle && shape == Shape::Uniform { Op::Extract } else { op };
        let slots = args.iter().zip(op.row().operands);
        let operands: Values =
            slots.map(|(&arg, slot)| if slot.is_per_lane() { self.vector(arg) } else { self.scalar(arg) }).collect();
        self.out.op(op, &operands)
    }

    fn effect(&mut self, inst: Inst, op: Op) {
        let data = &self.source[inst];
        let mut operands: Values = data.args.iter().map(|&arg| self.scalar(arg)).collect();
        let per_lane = op.row().operands.first().is_some_and(|slot| slot.is_per_lane());
        if per_lane && !self.shapes.is_uniform(data.args[0]) {
            let vector = self.vector(data.args[0]);
            return self.for_each_active_lane(Choice::LaneLoop, |widener, lane| {
                operands[0] = widener.out.op(Op::Extract, &[vector, lane]);
                widener.out.effect(op, &operands);
            });
        }
        self.emit_like(inst, data.kind.clone(), &operands);
    }

    /// Emits an instruction that gives the results of `inst`.
    pub(super) fn emit_like(&mut self, inst: Inst, kind: InstKind, operands: &[Value]) {
        let results = &self.source[inst].results;
        let types: Vec<Type> = results.iter().map(|&result| self.held_type(result)).collect();
        let emitted = self.out.inst(kind, operands, &types);
        for (&result, widened) in results.iter().zip(self.out.function[emitted].results.clone()) {
            self.define(result, widened);
        }
    }

    fn arguments(&mut self, args: &[Value], signature: &Signature, with_mask: bool) -> Values {
        let mut operands: Values = args.iter().zip(&signature.params).map(|(&arg, it)| self.passed(arg, it)).collect();
        operands.extend(with_mask.then_some(self.mask));
        operands
    }

    /// Calls, prints and the addresses of functions.
    pub(super) fn call(&mut self, inst: Inst) {
        let data = &self.source[inst];
        let (kind, operands) = match &data.kind {
            InstKind::Call(callee) => {
                let version = self.versions.request(self.module, *callee, self.options.optimise && self.all_on());
                let with_mask = self.versions.functions[version].signature.takes_mask;
                (
                    InstKind::Call(version),
                    self.arguments(&data.args, &self.module.functions[*callee].signature, with_mask),
                )
            }
            InstKind::CallIndirect(signature) => {
                let mut operands = self.arguments(&data.args[1..], signature, signature.takes_mask);
                operands.insert(0, self.scalar(data.args[0]));
                (InstKind::CallIndirect(widen_signature(signature, self.lanes).into()), operands)
            }
            InstKind::FunctionAddress(func) => {
                (InstKind::FunctionAddress(self.versions.request(self.module, *func, false)), Values::new())
            }
            InstKind::Print(print) => {
                let params = print.pieces.iter().filter_map(|piece| match *piece {
                    PrintPiece::Value { varying, .. } => Some(Param { varying, ..Param::uniform(Type::BOOL) }),
                    PrintPiece::Text(_) => None,
                });
                let signature = Signature { params: params.collect(), ..Signature::default() };
                let with_mask = signature.params.iter().any(|param| param.varying);
                (data.kind.clone(), self.arguments(&data.args, &signature, with_mask))
            }
            kind => unreachable!("{kind:?} is not in lane form"),
        };
        self.emit_like(inst, kind, &operands);
    }
}
