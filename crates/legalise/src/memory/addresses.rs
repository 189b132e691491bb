//! The addresses of a gather or a scatter as scalars, made safe in the lanes that are off.

use abreast_ir::{Inst, InstKind, Op, Scalar, Value};
use abreast_target::Feature;

use super::access::LaneAccess;
use super::masked::redirect;
use super::tables;
use crate::emit::{Emitter, int_of_bytes};

/// With fewer lanes than this, to redirect each store costs less than to repeat one.
const REPEATING_LANES: u32 = 8;
/// The most that a lane accesses at once.
pub const WINDOW_BYTES: u32 = 16;

/// An address for each lane, active or not, at which some bytes may be accessed.
pub struct Addresses {
    start: Value,
    offsets: Vec<Value>,
    scale: u32,
    is_absolute: bool,
    idle_lanes: IdleLanes,
}

/// What the inactive lanes do.
#[derive(Clone, Copy)]
enum IdleLanes {
    /// There are none, or their addresses are harmless as they are.
    Harmless,
    /// What the highest active lane does, whose store wins anyway. With none active, all go to scratch memory.
    Repeat { mask: Value, lane: Value },
    /// They load what some active lane does. With none active, all go to scratch memory.
    Follow,
    /// Each goes to scratch memory by its bit of a ballot.
    Redirect { bits: Value, scratch: Value },
}

impl Addresses {
    pub fn to_load(emit: &mut Emitter, access: &LaneAccess, bytes: u32) -> Addresses {
        if let Some(addresses) = Addresses::in_local(emit, access) {
            return addresses;
        }
        let (offsets, _) = access.offsets(emit);
        let room = tables::variable_bytes(emit, access.base).map(|size| size as i64 - i64::from(bytes));
        if emit.is_all_on(access.mask) || room.is_some_and(|room| (0..=room).contains(&access.offset)) {
            let offsets = emit.or_zero(access.mask, offsets);
            Addresses::harmless(emit, access, offsets)
        } else if emit.ty(offsets).scalar == Scalar::I32
            && [Feature::Sse41, Feature::Neon, Feature::Simd128].into_iter().any(|it| emit.has(it))
        {
            Addresses::following(emit, access, offsets, bytes)
        } else {
            Addresses::repeating(emit, access, offsets, bytes)
        }
    }

    /// For offsets at which the idle lanes do no harm.
    pub fn harmless(emit: &mut Emitter, access: &LaneAccess, offsets: Value) -> Addresses {
        Addresses::new(emit, access, offsets, IdleLanes::Harmless)
    }

    pub fn to_store(emit: &mut Emitter, access: &LaneAccess, bytes: u32) -> Addresses {
        if let Some(addresses) = Addresses::in_local(emit, access) {
            return addresses;
        }
        let (offsets, _) = access.offsets(emit);
        if emit.is_all_on(access.mask) {
            Addresses::new(emit, access, offsets, IdleLanes::Harmless)
        } else if emit.function.is_constant(offsets) || access.ty.lanes < REPEATING_LANES {
            let (bits, scratch) = (emit.op(Op::Ballot, &[access.mask]), emit.scratch(bytes.into()));
            Addresses::new(emit, access, offsets, IdleLanes::Redirect { bits, scratch })
        } else {
            Addresses::repeating(emit, access, offsets, bytes)
        }
    }

    /// A local variable grows by a spare slot for each lane, where it goes if it is off.
    fn in_local(emit: &mut Emitter, access: &LaneAccess) -> Option<Addresses> {
        let (offsets, scale @ (1 | 2 | 4 | 8)) = access.offsets(emit) else { return None };
        let size = tables::variable_bytes(emit, access.base).filter(|_| emit.function.is_local(access.base))?;
        let first_slot = size.next_multiple_of(WINDOW_BYTES.into()) + u64::from(WINDOW_BYTES);
        let distance = u32::try_from(i128::from(first_slot) - i128::from(access.offset)).ok()?;
        if emit.is_all_on(access.mask) || emit.function.is_constant(offsets) || distance > i32::MAX as u32 / 2 {
            return None;
        }
        let slots = emit.constant(emit.ty(offsets), |lane| ((distance + lane * WINDOW_BYTES) / scale).into());
        let offsets = emit.select(access.mask, offsets, slots);
        emit.context.frame.grown_locals.push((access.base, first_slot + u64::from(access.ty.lanes * WINDOW_BYTES)));
        Some(Addresses::new(emit, access, offsets, IdleLanes::Harmless))
    }

    fn new(emit: &mut Emitter, access: &LaneAccess, offsets: Value, idle_lanes: IdleLanes) -> Addresses {
        let (start, (_, scale)) = (access.start(emit), access.offsets(emit));
        let is_absolute = access.is_absolute(emit.function);
        Addresses { start, offsets: scalars(emit, offsets), scale, is_absolute, idle_lanes }
    }

    /// The greatest offset is found without leaving the vector registers, and so soonest.
    fn following(emit: &mut Emitter, access: &LaneAccess, offsets: Value, bytes: u32) -> Addresses {
        let mut greatest = emit.or_zero(access.mask, offsets);
        while emit.vector_bytes(emit.ty(greatest)) > emit.integer_register_bytes() {
            let halves = emit.halves(greatest);
            greatest = emit.op(Op::UMax, &halves);
        }
        for step in 0..emit.lanes(greatest).ilog2() {
            let swapped = emit.pick(greatest, (0..emit.lanes(greatest)).map(|lane| lane ^ 1 << step));
            greatest = emit.op(Op::UMax, &[greatest, swapped]);
        }
        let greatest = emit.tile(greatest, access.ty.lanes);
        let offsets = emit.select(access.mask, offsets, greatest);
        let addresses = Addresses::new(emit, access, offsets, IdleLanes::Follow);
        let (is_any_on, scratch) = (emit.op(Op::Any, &[access.mask]), emit.scratch(bytes.into()));
        Addresses { start: emit.select(is_any_on, addresses.start, scratch), ..addresses }
    }

    fn repeating(emit: &mut Emitter, access: &LaneAccess, offsets: Value, bytes: u32) -> Addresses {
        let (mask, bits) = (access.mask, emit.op(Op::Ballot, &[access.mask]));
        let some_bits = emit.op_int(Op::Or, bits, 1);
        let zeros = emit.op(Op::LeadingZeros, &[some_bits]);
        let lane = emit.op_int(Op::Xor, zeros, (u64::BITS - 1).into());
        let lane = emit.convert(Op::Trunc, lane, Scalar::I32);
        let zero_if_none = emit.or_zero(mask, offsets);
        let repeated = in_every_lane(emit, zero_if_none, lane);
        let offsets = emit.select(mask, offsets, repeated);
        let addresses = Addresses::new(emit, access, offsets, IdleLanes::Repeat { mask, lane });
        let (is_any_on, scratch) = (emit.op_int(Op::Ne, bits, 0), emit.scratch(bytes.into()));
        Addresses { start: emit.select(is_any_on, addresses.start, scratch), ..addresses }
    }

    /// Clears what idle lanes have loaded from unused memory, on which arithmetic can be slow.
    pub fn loaded(&self, emit: &mut Emitter, mask: Value, value: Value) -> Value {
        if matches!(self.idle_lanes, IdleLanes::Harmless) { emit.or_zero(mask, value) } else { value }
    }

    /// What every lane must store for the active lanes to store `value`.
    pub fn stored(&self, emit: &mut Emitter, value: Value) -> Value {
        let IdleLanes::Repeat { mask, lane } = self.idle_lanes else { return value };
        let repeated = in_every_lane(emit, value, lane);
        emit.select(mask, value, repeated)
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
        match self.idle_lanes {
            IdleLanes::Redirect { bits, scratch } => redirect(emit, bits, lane, address, scratch),
            _ => address,
        }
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
    // LLVM then loads each lane by itself.
    let is_load =
        |inst: Inst| matches!((&emit.function[inst].kind, &emit.function[inst].args[..]), (InstKind::Load(_), [_]));
    if ty.scalar.bits() >= 32 && emit.function.def_inst(source).is_some_and(is_load) {
        let lanes: Vec<Value> = (0..ty.lanes).map(|lane| emit.lane(source, lane)).collect();
        return lanes.into_iter().map(|offset| emit.resize(offset, Scalar::I64, is_signed)).collect();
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
    if emit.has(Feature::Avx2) && emit.bytes_of(ty.scalar) == 4 && emit.vector_bytes(ty) <= emit.register_bytes() {
        let indices = emit.splat(lane, ty.lanes);
        return emit.op(Op::Shuffle, &[vector, indices]);
    }
    let scalar = emit.op(Op::Extract, &[vector, lane]);
    emit.splat(scalar, ty.lanes)
}
