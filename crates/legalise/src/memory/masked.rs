//! Masked accesses on targets that have no instruction for them, without a branch for each lane.
//!
//! A load reads every lane's element where that touches no other page. A store sends its inactive lanes to scratch
//! memory.

use abreast_ir::{BranchHint, Op, Scalar, Type, Unroll, Value};

use super::access::LaneAccess;
use crate::emit::{Emitter, int_of_bytes};
use crate::facts::prefix_length;
use abreast_analysis::Range;

/// No target has smaller pages.
pub const PAGE_BYTES: i64 = 4096;
/// A store of more lanes than this is a loop.
const UNROLLED_LANES: u32 = 32;
/// For a prefix of up to this many lanes, a store for each lane is the shortest code.
const CLAMPED_LANES: u32 = 4;

pub fn is_native(emit: &Emitter, scalar: Scalar) -> bool {
    emit.context.target.has_masked_access(emit.bytes_of(scalar).into())
}

pub fn load(emit: &mut Emitter, access: &LaneAccess) -> Value {
    let start = Run::contiguous(emit, access).readable(emit);
    let loaded = emit.load_at(start, 0, access.ty);
    emit.or_zero(access.mask, loaded)
}

/// A scalar under a scalar mask. Loads and stores are sent to different places, so that none waits for another.
pub fn of_scalar(emit: &mut Emitter, access: &LaneAccess) -> Option<Value> {
    let bytes = size_of::<u64>();
    let idle = if access.stored.is_some() { emit.scratch(bytes as u64) } else { emit.table("zero", || vec![0; bytes]) };
    let start = access.start(emit);
    let (base, mask) = (emit.select(access.mask, start, idle), emit.bool(true));
    LaneAccess { base, offset: 0, mask, ..*access }.emit(emit)
}

pub fn store(emit: &mut Emitter, access: &LaneAccess, value: Value) {
    let (run, lanes) = (Run::contiguous(emit, access), access.ty.lanes);
    let prefix = prefix_length(emit.function, access.mask);
    if let Some(length) = prefix.filter(|_| lanes <= CLAMPED_LANES) {
        return store_clamped(emit, &run, length, value);
    }
    if lanes > UNROLLED_LANES || prefix.is_some() {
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

/// Stores the first `length` lanes, from the highest down. Those beyond go to the place of the last that is wanted,
/// which then overwrites them.
fn store_clamped(emit: &mut Emitter, run: &Run, length: Value, value: Value) {
    let lanes = emit.lanes(value);
    let length = clamped_length(emit, length, lanes);
    let (is_any_on, scratch) = (emit.op_int(Op::Ne, length, 0), emit.scratch(run.record_bytes.into()));
    let start = emit.select(is_any_on, run.start, scratch);
    let row = |length: u32| (0..lanes).map(move |lane| lane.min(length.saturating_sub(1)) as u8);
    let places = emit.table(&format!("places.{lanes}"), || (0..=lanes).flat_map(row).collect());
    let row_offset = emit.op_int(Op::Mul, length, lanes.into());
    let places = emit.op(Op::PtrAdd, &[places, row_offset]);
    for lane in (0..lanes).rev() {
        let place = if lane == 0 { emit.int(Type::I8, 0) } else { emit.load_at(places, lane.into(), Type::I8) };
        let place = emit.convert(Op::ZExt, place, Scalar::I64);
        let offset = emit.op_int(Op::Mul, place, run.stride);
        let (address, element) = (emit.op(Op::PtrAdd, &[start, offset]), emit.lane(value, lane));
        emit.store_at(address, 0, element);
    }
}

/// The number of lanes that are on in a prefix, as an `i64`.
fn clamped_length(emit: &mut Emitter, mut length: Value, lanes: u32) -> Value {
    if !emit.range(length).within(Range { least: 0, most: lanes.into() }) {
        length = emit.op_int(Op::SMax, length, 0);
        length = emit.op_int(Op::SMin, length, lanes.into());
    }
    emit.convert(Op::ZExt, length, Scalar::I64)
}

/// `address` if a bit is set, else `scratch`.
pub fn redirect(emit: &mut Emitter, bits: Value, bit: u32, address: Value, scratch: Value) -> Value {
    let alone = emit.op_int(Op::And, bits, 1 << bit);
    let is_on = emit.op_int(Op::Ne, alone, 0);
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
        let is_any_on = emit.op_int(Op::Ne, bits, 0);
        let start = emit.select(is_any_on, self.start, scratch);
        let address = emit.convert(Op::PtrToInt, start, Scalar::I32);
        let in_page = emit.op_int(Op::And, address, PAGE_BYTES - 1);
        let is_one_page = emit.op_int(Op::ULe, in_page, PAGE_BYTES - span as i64);
        emit.open_if(is_one_page, BranchHint::Likely, &[Type::PTR]);
        emit.yield_values(&[start]);
        emit.open_else();
        self.copy_active(emit, bits, scratch, self.start);
        emit.yield_values(&[scratch]);
        emit.close()[0]
    }

    /// Lets `store` write the whole span: in its place, or else to a copy that the active lanes take from.
    pub fn write(&self, emit: &mut Emitter, store: impl FnOnce(&mut Emitter, Value)) {
        if emit.is_all_on(self.mask) {
            return store(emit, self.start);
        }
        if let Some(length) = prefix_length(emit.function, self.mask).filter(|_| self.stride > 0) {
            let scratch = emit.scratch(4 * self.span(emit));
            store(emit, scratch);
            return self.copy_prefix(emit, length, scratch);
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

    /// Copies `length` records: half the lanes or more as two runs that overlap, and fewer as a run for each bit of
    /// the length. A run that is not needed goes to a spare part of the scratch memory.
    fn copy_prefix(&self, emit: &mut Emitter, length: Value, scratch: Value) {
        let lanes = emit.lanes(self.mask);
        let length = clamped_length(emit, length, lanes);
        let half = i64::from(lanes / 2);
        let is_short = emit.op_int(Op::ULt, length, half);
        // A load that straddles the end of a recent store would wait for it, so a needless run reads elsewhere too.
        let [untouched, spare] = [4, 6].map(|halves| emit.add_bytes(scratch, halves * half * self.stride));
        let (to, from) = (emit.select(is_short, spare, self.start), emit.select(is_short, untouched, scratch));
        copy(emit, [to, scratch], None, self.record_bytes * lanes / 2);
        let first = emit.op_int(Op::Sub, length, half);
        let offset = emit.op_int(Op::Mul, first, self.stride);
        copy(emit, [to, from], Some(offset), self.record_bytes * lanes / 2);
        for bit in 0..half.ilog2() {
            let first = emit.op_int(Op::And, length, (half - 1) & (-2 << bit));
            let offset = emit.op_int(Op::Mul, first, self.stride);
            let to = redirect(emit, length, bit, self.start, spare);
            copy(emit, [to, scratch], Some(offset), self.record_bytes << bit);
        }
    }

    fn copy_active(&self, emit: &mut Emitter, bits: Value, to: Value, from: Value) {
        let first_lane = i64::from(emit.lanes(self.mask) - 1) * (-self.stride).max(0);
        let label = emit.open_loop(Unroll::Never, &[bits], &[]);
        let left = emit.params()[0];
        let is_done = emit.op_int(Op::Eq, left, 0);
        emit.exit_if(is_done, label, &[]);
        let lane = emit.op(Op::TrailingZeros, &[left]);
        let offset = emit.op_int(Op::Mul, lane, self.stride);
        let offset = emit.op_int(Op::Add, offset, first_lane);
        copy(emit, [to, from], Some(offset), self.record_bytes);
        let below = emit.op_int(Op::Sub, left, 1);
        let rest = emit.op(Op::And, &[left, below]);
        emit.yield_values(&[rest]);
        emit.close();
    }
}

/// Copies `bytes` at the same offset, to the first pointer from the second.
fn copy(emit: &mut Emitter, pointers: [Value; 2], offset: Option<Value>, bytes: u32) {
    let ty = if matches!(bytes, 1 | 2 | 4 | 8) { int_of_bytes(bytes).into() } else { Type::vector(Scalar::I8, bytes) };
    let [to, from] = pointers.map(|start| offset.map_or(start, |offset| emit.op(Op::PtrAdd, &[start, offset])));
    let value = emit.load_at(from, 0, ty);
    emit.store_at(to, 0, value);
}
