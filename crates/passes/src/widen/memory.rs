//! Locals, loads, stores and atomics, each in the cheapest form that its address allows.

use abreast_analysis::aligned;
use abreast_ir::{
    Access, AtomicOp, Choice, Deref, Inst, InstKind, Local, MemType, Op, Scalar, Step, Type, Value, Values,
};

use super::Widener;
use super::address::Address;

/// The type that stands for a value in memory.
fn stored_type(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty }
}

impl Widener<'_> {
    pub(super) fn declare(&mut self, inst: Inst, deref: &Deref) {
        let Step::Local(local) = &deref.step else { return };
        let size = deref.ty.size(self.layout);
        let ty = match deref.ty.as_value().map(stored_type) {
            Some(ty) if deref.ty.is_per_lane() => MemType::value(ty.with_lanes(self.lanes)),
            Some(ty) => MemType::value(ty),
            None => MemType::array(MemType::value(Type::I8), size, 1),
        };
        let natural = size.next_power_of_two().min(self.target.register_bytes().into()) as u32;
        let widened = self.out.local_with(ty, Local { align: local.align.max(natural), debug: local.debug.clone() });
        self.define(self.source.result(inst), widened);
    }

    /// Whether a deref is lane memory at one address, all of whose lanes exist.
    pub(super) fn is_whole_vector(&self, deref: Value) -> bool {
        self.shapes.is_uniform(deref) && self.source.as_deref(deref).is_some_and(|(it, _)| it.ty.is_per_lane())
    }

    pub(super) fn load(&mut self, inst: Inst, access: Access) {
        let (deref, result) = (self.source[inst].args[0], self.source.result(inst));
        let scalar = stored_type(self.source.ty(result));
        let (vector, bytes) = (scalar.with_lanes(self.lanes), self.layout.bytes(scalar.scalar) as i64);
        let mut loaded = match self.access_address(deref) {
            Address::Strided { base, offset, stride } if stride == 0 || stride == bytes => {
                if stride == 0 {
                    self.leave_if_empty();
                }
                let mut operands = Values::from_slice(&[self.out.add_bytes(base, offset)]);
                let masked = stride != 0 && !self.all_on() && !self.is_whole_vector(deref);
                operands.extend(if masked { Some(self.mask) } else { self.mask_in_turn(deref) });
                self.out.value(InstKind::Load(access), &operands, if stride == 0 { scalar } else { vector })
            }
            Address::Strided { base, offset, stride } => {
                self.out.value(InstKind::StridedLoad { offset, stride }, &[base, self.mask], vector)
            }
            Address::Scattered { base, offsets, scale } => self.gather(deref, (base, offsets, scale), vector),
        };
        if self.idle.reads(result) && !self.shapes.is_uniform(deref) && self.out.ty(loaded).is_vector() {
            let zero = self.out.int(vector, 0);
            loaded = self.out.select(self.mask, loaded, zero);
        }
        if self.source.ty(result).scalar == Scalar::Bool {
            loaded = self.out.op_int(Op::Ne, loaded, 0);
        }
        self.define(result, loaded);
    }

    fn gather(&mut self, deref: Value, address @ (base, offsets, scale): (Value, Value, u32), ty: Type) -> Value {
        if let Some(length) = self.run_length(deref, self.layout.bytes(ty.scalar) as i64) {
            self.load_runs(address, length, ty)
        } else if let Some(index) = self.wrapping_index(deref, ty) {
            self.access_wrapping(deref, index, ty, None)[0]
        } else if !self.has_fixed_offsets(deref) && self.reads_a_window(deref, ty) {
            self.load_window(base, offsets, scale, ty)
        } else if let Some(choices) = self.choices(deref, ty, false) {
            self.load_choices(choices, ty)
        } else if !self.all_on() && self.has_first_element(deref) {
            self.leave_if_empty();
            let (zero, everyone) = (self.out.int(self.out.ty(offsets), 0), self.out.int(self.mask_type(), 1));
            let offsets = self.out.select(self.mask, offsets, zero);
            self.out.value(InstKind::Gather { scale }, &[base, offsets, everyone], ty)
        } else {
            self.out.value(InstKind::Gather { scale }, &[base, offsets, self.mask], ty)
        }
    }

    /// Whether the legaliser will see all lanes on, and constant offsets.
    fn has_fixed_offsets(&self, deref: Value) -> bool {
        self.all_on() && self.lone_term(deref).is_some_and(|(term, _)| aligned::is_of_lane(self.source, term.value))
    }

    fn scatter(&mut self, deref: Value, address @ (base, offsets, scale): (Value, Value, u32), value: Value) {
        let ty = self.out.ty(value);
        if let Some(length) = self.run_length(deref, self.layout.bytes(ty.scalar) as i64) {
            self.store_runs(address, length, value);
        } else if let Some(index) = self.wrapping_index(deref, ty) {
            self.access_wrapping(deref, index, ty, Some(value));
        } else if let Some(choices) = self.choices(deref, ty, true) {
            for (pointer, mask) in choices {
                self.out.inst(InstKind::Store(Access::default()), &[pointer, value, mask], &[]);
            }
        } else {
            self.out.inst(InstKind::Scatter { scale }, &[base, offsets, value, self.mask], &[]);
        }
    }

    pub(super) fn store(&mut self, inst: Inst, access: Access) {
        let (deref, value) = (self.source[inst].args[0], self.source[inst].args[1]);
        let scalar = stored_type(self.source.ty(value)).scalar;
        let (address, whole) = (self.access_address(deref), self.is_whole_vector(deref));
        let is_once = matches!(address, Address::Strided { stride: 0, .. });
        let value = if is_once { self.last_active(value) } else { self.vector(value) };
        let mut value = self.out.convert(Op::ZExt, value, scalar);
        let plain = Access { all_lanes: false, ..access };
        let (kind, operands) = match address {
            Address::Strided { base, offset, stride } if is_once || stride == self.layout.bytes(scalar) as i64 => {
                let pointer = self.out.add_bytes(base, offset);
                let mut mask = Some(self.mask).filter(|_| !(is_once || self.all_on() || (whole && access.all_lanes)));
                // No other thread can write the idle lanes of a local between the load and the store.
                if whole && self.source.is_local(self.source.root(deref)) && mask.take().is_some() {
                    let old = self.out.value(InstKind::Load(plain), &[pointer], self.out.ty(value));
                    value = self.out.select(self.mask, value, old);
                }
                (
                    InstKind::Store(plain),
                    [pointer, value].into_iter().chain(mask.or(self.mask_in_turn(deref))).collect(),
                )
            }
            Address::Strided { base, offset, stride } => {
                (InstKind::StridedStore { offset, stride }, Values::from_slice(&[base, value, self.mask]))
            }
            Address::Scattered { base, offsets, scale } => return self.scatter(deref, (base, offsets, scale), value),
        };
        if is_once {
            self.leave_if_empty();
        }
        self.out.inst(kind, &operands, &[]);
    }

    pub(super) fn scalar_mask(&self) -> Option<Value> {
        self.only_lane.and_then(|only| only.is_on)
    }

    fn mask_in_turn(&self, deref: Value) -> Option<Value> {
        self.scalar_mask().filter(|_| !self.redirected.contains_key(&deref))
    }

    fn last_active(&mut self, value: Value) -> Value {
        if self.shapes.is_uniform(value) {
            return self.held(value);
        } else if let Some(only) = self.only_lane {
            return self.in_lane(value, only.lane);
        }
        let (vector, bits) = (self.vector(value), self.out.op(Op::Ballot, &[self.mask]));
        let lane = self.highest_lane(bits);
        self.out.op(Op::Extract, &[vector, lane])
    }

    pub(super) fn atomic(&mut self, inst: Inst, op: AtomicOp, per_lane: bool) {
        let data = &self.source[inst];
        let (kind, result) = (InstKind::Atomic { op, per_lane: false }, data.results[0]);
        if !per_lane {
            let operands: Values = data.args.iter().map(|&arg| self.scalar(arg)).collect();
            return self.emit_like(inst, kind, &operands);
        }
        let address = self.access_address(data.args[0]);
        if let (Address::Strided { base, offset, stride: 0 }, AtomicOp::Add | AtomicOp::Sub) = (&address, op) {
            let (pointer, amounts) = (self.out.add_bytes(*base, *offset), self.vector(data.args[1]));
            let old = self.atomic_sum(op, pointer, amounts);
            return self.define(result, old);
        }
        let gathered = self.out.local(MemType::value(self.held_type(result)));
        self.for_each_active_lane(Choice::AtomicByLane, |widener, lane| {
            let (base, offset) = widener.address_in_lane(data.args[0], widener.lane_stride(data.args[0]), lane);
            let mut operands = Values::from_slice(&[widener.out.add_bytes(base, offset)]);
            operands.extend(data.args[1..].iter().map(|&arg| widener.in_lane(arg, lane)));
            let out = &mut widener.out;
            let (old, so_far) = (out.value(kind.clone(), &operands, widener.source.ty(result)), out.load(gathered));
            let so_far = out.op(Op::Insert, &[so_far, lane, old]);
            out.store(gathered, so_far);
        });
        let old = self.out.load(gathered);
        self.define(result, old);
    }

    /// One atomic for the whole gang; each lane gets what it would have seen in its turn.
    fn atomic_sum(&mut self, op: AtomicOp, pointer: Value, amounts: Value) -> Value {
        let ty = self.out.ty(amounts);
        let zero = self.out.int(ty, 0);
        let amounts = self.out.select(self.mask, amounts, zero);
        let total = self.out.op(Op::ReduceAdd, &[amounts]);
        let old = self.out.value(InstKind::Atomic { op, per_lane: false }, &[pointer, total], ty.with_lanes(1));
        let mut sums = amounts;
        for distance in (0..self.lanes.ilog2()).map(|step| 1 << step) {
            let indices: Vec<u32> = (0..self.lanes).map(|it| it.checked_sub(distance).unwrap_or(self.lanes)).collect();
            let lower = self.out.permute(sums, zero, &indices);
            sums = self.out.op(Op::Add, &[sums, lower]);
        }
        let (before, old) = (self.out.op(Op::Sub, &[sums, amounts]), self.out.splat(old, self.lanes));
        self.out.op(if op == AtomicOp::Add { Op::Add } else { Op::Sub }, &[old, before])
    }
}
