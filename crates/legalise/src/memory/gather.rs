//! Gathers and scatters of single elements: by instruction where that is fast, else by scalar accesses with no branch.

use abreast_ir::{Op, Scalar, Value};
use abreast_target::Feature;

use super::access::{LaneAccess, Spread};
use super::masked::redirect;
use super::tables;
use crate::emit::Emitter;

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

/// Before AVX-512 the instruction gains little at best, and takes several times as long on AMD's older processors and
/// on Intel's with the microcode against Downfall.
fn gathers_natively(emit: &Emitter, access: &LaneAccess) -> bool {
    !emit.context.options.disable_gathers && emit.has(Feature::Avx512) && suits_instruction(emit, access)
}

fn scatters_natively(emit: &Emitter, access: &LaneAccess) -> bool {
    !emit.context.options.disable_scatters && emit.has(Feature::Avx512) && suits_instruction(emit, access)
}

/// An address for each lane, active or not, at which some bytes may be accessed.
pub struct Addresses {
    start: Value,
    offsets: Value,
    scale: u8,
    /// Whether the base is null, so that the offsets are whole addresses.
    is_absolute: bool,
    /// The ballot of the mask, and where the lanes go that are off in it.
    redirection: Option<(Value, Value)>,
}

impl Addresses {
    fn of_active_lanes(emit: &mut Emitter, access: &LaneAccess) -> Addresses {
        let Spread::Offsets(offsets, scale) = access.with_offsets(emit).spread else {
            unreachable!("a contiguous access has one address")
        };
        let is_absolute = emit.function.is_constant(access.base);
        Addresses { start: access.start(emit), offsets, scale, is_absolute, redirection: None }
    }

    /// Inactive lanes read what an active one does, or the start of a variable, or scratch memory if none is active.
    pub fn to_load(emit: &mut Emitter, access: &LaneAccess, bytes: u32) -> Addresses {
        let mut addresses = Addresses::of_active_lanes(emit, access);
        if emit.is_all_on(access.mask) {
            return addresses;
        }
        addresses.offsets = emit.or_zero(access.mask, addresses.offsets);
        let room = tables::variable_bytes(emit, access.base).map(|size| size as i64 - i64::from(bytes));
        if room.is_some_and(|room| (0..=room).contains(&access.offset)) {
            return addresses;
        }
        let bits = emit.op(Op::Ballot, &[access.mask]);
        let (is_any_on, scratch) = (emit.op_int(Op::Ne, bits, 0), emit.scratch(bytes.into()));
        addresses.start = emit.select(is_any_on, addresses.start, scratch);
        let first = emit.op(Op::TrailingZeros, &[bits]);
        let first = emit.convert(Op::Trunc, first, Scalar::I32);
        let safe = in_every_lane(emit, addresses.offsets, first);
        addresses.offsets = emit.select(access.mask, addresses.offsets, safe);
        addresses
    }

    /// Inactive lanes write to scratch memory.
    pub fn to_store(emit: &mut Emitter, access: &LaneAccess, bytes: u32) -> Addresses {
        let is_masked = !emit.is_all_on(access.mask);
        let redirection = is_masked.then(|| (emit.op(Op::Ballot, &[access.mask]), emit.scratch(bytes.into())));
        Addresses { redirection, ..Addresses::of_active_lanes(emit, access) }
    }

    pub fn of(&self, emit: &mut Emitter, lane: u32) -> Value {
        let offset = emit.lane(self.offsets, lane);
        let bytes = if let Some(offset) = emit.function.as_int(offset) {
            emit.int(Scalar::I64, offset.wrapping_mul(self.scale.into()))
        } else {
            let is_natural = emit.range(self.offsets).is_natural();
            let offset = emit.resize(offset, Scalar::I64, !is_natural);
            if self.scale == 1 { offset } else { emit.op_int(Op::Mul, offset, self.scale.into()) }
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
