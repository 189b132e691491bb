//! Gathers and scatters of single elements: by instruction where that is fast, else by scalar accesses with no branch.

use abreast_ir::{Op, Scalar, Value};
use abreast_target::{Feature, Isa};

use super::access::{LaneAccess, Spread};
use super::masked::redirect;
use super::tables;
use crate::emit::{Context, Emitter, int_of_bytes};

/// `None` leaves it to the instruction.
pub fn load(emit: &mut Emitter, access: &LaneAccess) -> Option<Value> {
    let loaded = match tables::load(emit, access) {
        Some(loaded) => loaded,
        None if gathers_natively(emit, access) => return None,
        None => {
            let addresses = Addresses::to_load(emit, access, emit.bytes_of(access.ty.scalar));
            emit.build(access.ty.lanes, |emit, lane| {
                let address = addresses.of(emit, lane);
                emit.load_at(address, 0, access.ty.with_lanes(1))
            })
        }
    };
    Some(emit.or_zero(access.mask, loaded))
}

/// `false` leaves it to the instruction.
pub fn store(emit: &mut Emitter, access: &LaneAccess, value: Value) -> bool {
    if tables::store(emit, access, value) {
        return true;
    }
    if scatters_natively(emit, access) {
        return false;
    }
    let addresses = Addresses::to_store(emit, access, emit.bytes_of(access.ty.scalar));
    for lane in 0..access.ty.lanes {
        let (address, element) = (addresses.of(emit, lane), emit.lane(value, lane));
        emit.store_at(address, 0, element);
    }
    true
}

/// Scalar accesses at constant offsets need no extraction of them, which makes them the faster everywhere.
fn suits_instruction(emit: &Emitter, access: &LaneAccess) -> bool {
    let is_fixed = matches!(access.spread, Spread::Offsets(offsets, _) if emit.function.is_constant(offsets));
    emit.bytes_of(access.ty.scalar) >= 4 && access.ty.lanes >= 8 && !(is_fixed && emit.is_all_on(access.mask))
}

/// The instruction pays from Alder Lake and Sapphire Rapids on. It is a little slower than scalar loads on Zen 5, and
/// several times slower on Intel's older processors with the microcode against Downfall.
fn gathers_natively(emit: &Emitter, access: &LaneAccess) -> bool {
    let Context { target, options, .. } = &*emit.context;
    !options.disable_gathers && target.isa.includes(Isa::Avx2Vnni) && suits_instruction(emit, access)
}

fn scatters_natively(emit: &Emitter, access: &LaneAccess) -> bool {
    !emit.context.options.disable_scatters && emit.has(Feature::Avx512) && suits_instruction(emit, access)
}

/// An address for each lane, active or not, at which some bytes may be accessed.
pub struct Addresses {
    start: Value,
    offsets: Vec<Value>,
    scale: u8,
    is_absolute: bool,
    /// The ballot of the mask, and where the lanes go that are off in it.
    redirection: Option<(Value, Value)>,
}

impl Addresses {
    /// Inactive lanes read what an active one does, or the start of a variable, or scratch memory if none is active.
    pub fn to_load(emit: &mut Emitter, access: &LaneAccess, bytes: u32) -> Addresses {
        let (mut start, (offsets, scale)) = (access.start(emit), access.offsets(emit));
        let mut safe_offsets = emit.or_zero(access.mask, offsets);
        let room = tables::variable_bytes(emit, access.base).map(|size| size as i64 - i64::from(bytes));
        if !emit.is_all_on(access.mask) && !room.is_some_and(|room| (0..=room).contains(&access.offset)) {
            let bits = emit.op(Op::Ballot, &[access.mask]);
            let (is_any_on, scratch) = (emit.op_int(Op::Ne, bits, 0), emit.scratch(bytes.into()));
            start = emit.select(is_any_on, start, scratch);
            let first = emit.op(Op::TrailingZeros, &[bits]);
            let first = emit.convert(Op::Trunc, first, Scalar::I32);
            let first_offset = in_every_lane(emit, safe_offsets, first);
            safe_offsets = emit.select(access.mask, offsets, first_offset);
        }
        let is_absolute = access.is_absolute(emit.function);
        Addresses { start, offsets: scalars(emit, safe_offsets), scale, is_absolute, redirection: None }
    }

    /// Inactive lanes write to scratch memory.
    pub fn to_store(emit: &mut Emitter, access: &LaneAccess, bytes: u32) -> Addresses {
        let is_masked = !emit.is_all_on(access.mask);
        let redirection = is_masked.then(|| (emit.op(Op::Ballot, &[access.mask]), emit.scratch(bytes.into())));
        let (start, (offsets, scale)) = (access.start(emit), access.offsets(emit));
        let is_absolute = access.is_absolute(emit.function);
        Addresses { start, offsets: scalars(emit, offsets), scale, is_absolute, redirection }
    }

    pub fn of(&self, emit: &mut Emitter, lane: u32) -> Value {
        let offset = self.offsets[lane as usize];
        let bytes = match emit.function.as_int(offset) {
            Some(offset) => emit.int(Scalar::I64, offset.wrapping_mul(self.scale.into())),
            None if self.scale == 1 => offset,
            None => emit.op_int(Op::Mul, offset, self.scale.into()),
        };
        let address = if self.is_absolute {
            let start = emit.convert(Op::PtrToInt, self.start, Scalar::I64);
            let address = emit.op(Op::Add, &[start, bytes]);
            emit.convert(Op::IntToPtr, address, Scalar::Ptr)
        } else {
            emit.op(Op::PtrAdd, &[self.start, bytes])
        };
        self.redirection.map_or(address, |(bits, scratch)| redirect(emit, bits, lane, address, scratch))
    }
}

/// Each lane of some offsets as an `i64`. Moves out of a vector register are scarce, so each takes a word of lanes.
fn scalars(emit: &mut Emitter, offsets: Value) -> Vec<Value> {
    let (source, is_signed) = match emit.function.as_op(offsets) {
        Some((op @ (Op::SExt | Op::ZExt), &[narrow])) if emit.ty(narrow).scalar.is_int() => (narrow, op == Op::SExt),
        _ => (offsets, true),
    };
    let ty = emit.ty(source);
    if let Some(lanes) = emit.function.as_lanes(source).filter(|_| is_signed) {
        return lanes.into_iter().map(|bits| emit.int(Scalar::I64, ty.scalar.signed(bits))).collect();
    }
    let word = int_of_bytes(emit.vector_bytes(ty).min(emit.bytes_of(Scalar::Ptr)).max(emit.bytes_of(ty.scalar)));
    let (words, bits) = (emit.as_lanes_of(source, word), ty.scalar.bits());
    let mut scalars = Vec::new();
    for index in 0..emit.lanes(words) {
        let packed = emit.lane(words, index);
        for below in (0..word.bits()).step_by(bits as usize) {
            let raised = emit.op_int(Op::Shl, packed, (word.bits() - bits - below).into());
            let offset = emit.op_int(if is_signed { Op::AShr } else { Op::LShr }, raised, (word.bits() - bits).into());
            scalars.push(emit.resize(offset, Scalar::I64, is_signed));
        }
    }
    scalars
}

/// One lane of a vector, in all.
fn in_every_lane(emit: &mut Emitter, vector: Value, lane: Value) -> Value {
    let ty = emit.ty(vector);
    if emit.has(Feature::Avx2) && emit.vector_bytes(ty) <= emit.register_bytes() {
        let indices = emit.splat(lane, ty.lanes);
        return emit.op(Op::Shuffle, &[vector, indices]);
    }
    let scalar = emit.op(Op::Extract, &[vector, lane]);
    emit.splat(scalar, ty.lanes)
}
