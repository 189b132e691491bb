//! Masked accesses on targets that have no instruction for them, without a branch for each lane.
//!
//! A load reads every lane's element where that touches no other page. A store sends its inactive lanes to scratch
//! memory.

use abreast_ir::{BranchHint, Function, InstKind, Op, Scalar, Type, Unroll, Value};
use abreast_target::Feature;

use super::access::LaneAccess;
use crate::emit::{Emitter, int_of_bytes};

/// No target has smaller pages.
const PAGE_BYTES: i64 = 4096;
/// A store of more lanes than this is a loop.
const UNROLLED_LANES: u32 = 32;

pub fn is_native(emit: &Emitter, scalar: Scalar) -> bool {
    emit.has(Feature::Avx512) || emit.has(Feature::Avx) && emit.bytes_of(scalar) >= 4
}

pub fn load(emit: &mut Emitter, access: &LaneAccess) -> Value {
    let start = Run::contiguous(emit, access).readable(emit);
    let loaded = emit.load_at(start, 0, access.ty);
    emit.or_zero(access.mask, loaded)
}

pub fn store(emit: &mut Emitter, access: &LaneAccess, value: Value) {
    let (run, lanes) = (Run::contiguous(emit, access), access.ty.lanes);
    if lanes > UNROLLED_LANES || is_tail(emit.function, access.mask) {
        return run.write(emit, |emit, start| emit.store_at(start, 0, value));
    }
    let is_all_on = emit.op(Op::All, &[access.mask]);
    emit.when(is_all_on, BranchHint::None, |emit| {
        emit.store_at(run.start, 0, value);
        emit.open_else();
        let (bits, scratch) = (emit.op(Op::Ballot, &[access.mask]), emit.scratch(run.span(emit)));
        for lane in 0..lanes {
            let start = redirect(emit, bits, lane, run.start, scratch);
            let element = emit.lane(value, lane);
            emit.store_at(start, i64::from(lane) * run.stride, element);
        }
    });
}

/// Whether a mask is that of the last gang of a `foreach`, for which small code is better than fast.
fn is_tail(function: &Function, mask: Value) -> bool {
    let Some((Op::SLt, &[lanes, limit])) = function.as_op(mask) else { return false };
    let splat = function.def_inst(limit).map(|inst| &function[inst]).filter(|data| data.kind == InstKind::Splat);
    function.is_constant(lanes)
        && splat.is_some_and(|splat| matches!(function.as_op(splat.args[0]), Some((Op::UMin, _))))
}

/// `address` if a lane's bit is set in a ballot, else `scratch`.
pub fn redirect(emit: &mut Emitter, bits: Value, lane: u32, address: Value, scratch: Value) -> Value {
    let bit = emit.op_int(Op::And, bits, 1 << lane);
    let is_on = emit.op_int(Op::Ne, bit, 0);
    emit.select(is_on, address, scratch)
}

/// Evenly spaced records, one for each lane, that span no more than a page.
pub struct Run {
    /// The record with the lowest address: the last lane's if the stride is negative.
    pub start: Value,
    pub stride: i64,
    /// How much of a record is accessed.
    pub record_bytes: u32,
    pub mask: Value,
}

impl Run {
    fn contiguous(emit: &mut Emitter, access: &LaneAccess) -> Run {
        let record_bytes = emit.bytes_of(access.ty.scalar);
        Run { start: access.start(emit), stride: record_bytes.into(), record_bytes, mask: access.mask }
    }

    pub fn span(&self, emit: &Emitter) -> u64 {
        u64::from(emit.lanes(self.mask) - 1) * self.stride.unsigned_abs() + u64::from(self.record_bytes)
    }

    /// Where the whole span can be loaded from: its own place, or else a copy of the active lanes' records.
    pub fn readable(&self, emit: &mut Emitter) -> Value {
        if emit.is_all_on(self.mask) {
            return self.start;
        }
        let span = self.span(emit);
        let (bits, scratch) = (emit.op(Op::Ballot, &[self.mask]), emit.scratch(span));
        if emit.context.options.exact_accesses {
            self.copy_active(emit, bits, scratch, self.start);
            return scratch;
        }
        let widest = &mut emit.context.frame.widest_overrun;
        *widest = span.max(*widest);
        let address = emit.convert(Op::PtrToInt, self.start, Scalar::I32);
        let in_page = emit.op_int(Op::And, address, PAGE_BYTES - 1);
        let is_one_page = emit.op_int(Op::ULe, in_page, PAGE_BYTES - span as i64);
        let is_any_on = emit.op_int(Op::Ne, bits, 0);
        let is_safe = emit.op(Op::And, &[is_one_page, is_any_on]);
        emit.open_if(is_safe, BranchHint::Likely, &[Type::PTR]);
        emit.yield_values(&[self.start]);
        emit.open_else();
        self.copy_active(emit, bits, scratch, self.start);
        emit.yield_values(&[scratch]);
        emit.close()[0]
    }

    /// Lets `store` write the whole span: in its place, or else to a copy from which the active lanes' records are taken.
    pub fn write(&self, emit: &mut Emitter, store: impl FnOnce(&mut Emitter, Value)) {
        if emit.is_all_on(self.mask) {
            return store(emit, self.start);
        }
        let (is_all_on, scratch) = (emit.op(Op::All, &[self.mask]), emit.scratch(self.span(emit)));
        let start = emit.select(is_all_on, self.start, scratch);
        store(emit, start);
        emit.when(is_all_on, BranchHint::None, |emit| {
            emit.open_else();
            let bits = emit.op(Op::Ballot, &[self.mask]);
            self.copy_active(emit, bits, self.start, scratch);
        });
    }

    fn copy_active(&self, emit: &mut Emitter, bits: Value, to: Value, from: Value) {
        let record = match self.record_bytes {
            bytes @ (1 | 2 | 4 | 8) => int_of_bytes(bytes).into(),
            bytes => Type::vector(Scalar::I8, bytes),
        };
        let first_lane = i64::from(emit.lanes(self.mask) - 1) * (-self.stride).max(0);
        let label = emit.open_loop(Unroll::Never, &[bits], &[]);
        let left = emit.params()[0];
        let is_done = emit.op_int(Op::Eq, left, 0);
        emit.exit_if(is_done, label, &[]);
        let lane = emit.op(Op::TrailingZeros, &[left]);
        let offset = emit.op_int(Op::Mul, lane, self.stride);
        let offset = emit.op_int(Op::Add, offset, first_lane);
        let [to, from] = [to, from].map(|start| emit.op(Op::PtrAdd, &[start, offset]));
        let value = emit.load_at(from, 0, record);
        emit.store_at(to, 0, value);
        let below = emit.op_int(Op::Sub, left, 1);
        let rest = emit.op(Op::And, &[left, below]);
        emit.yield_values(&[rest]);
        emit.close();
    }
}
