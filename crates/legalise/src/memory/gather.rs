//! Gathers and scatters of single elements: by instruction where that is fast, else by scalar accesses with no branch.

use abreast_ir::{Choice, Value};
use abreast_target::{Feature, Isa};

use super::access::{LaneAccess, Spread};
use super::addresses::Addresses;
use super::tables;
use crate::emit::{Context, Emitter};

/// `None` leaves it to the instruction.
pub fn load(emit: &mut Emitter, access: &LaneAccess) -> Option<Value> {
    let (span, looked_up) = (emit.span, tables::load(emit, access));
    emit.remark(span, if looked_up.is_some() { Choice::Lookup } else { Choice::Gather });
    if looked_up.is_some() {
        return looked_up;
    } else if gathers_natively(emit, access) {
        return None;
    }
    let addresses = Addresses::to_load(emit, access, emit.bytes_of(access.ty.scalar));
    let loaded = emit.build(access.ty.lanes, |emit, lane| {
        let address = addresses.of(emit, lane);
        emit.load_at(address, 0, access.ty.with_lanes(1))
    });
    Some(addresses.loaded(emit, access.mask, loaded))
}

/// `false` leaves it to the instruction.
pub fn store(emit: &mut Emitter, access: &LaneAccess, value: Value) -> bool {
    let (span, is_selected) = (emit.span, tables::store(emit, access, value));
    emit.remark(span, if is_selected { Choice::Lookup } else { Choice::Scatter });
    if is_selected {
        return true;
    }
    if scatters_natively(emit, access) {
        return false;
    }
    let addresses = Addresses::to_store(emit, access, emit.bytes_of(access.ty.scalar));
    let value = addresses.stored(emit, value);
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

pub fn gathers_natively(emit: &Emitter, access: &LaneAccess) -> bool {
    let Context { target, options, .. } = &*emit.context;
    // Ice Lake and Tiger Lake, which lack AVX-VNNI, have the microcode against Downfall.
    let pays = target.timings().gather_lane.is_some() && target.isa.includes(Isa::Avx2Vnni);
    !options.disable_gathers && pays && suits_instruction(emit, access)
}

fn scatters_natively(emit: &Emitter, access: &LaneAccess) -> bool {
    let pays = emit.context.target.timings().scatter_lane.is_some() && emit.has(Feature::Avx512);
    !emit.context.options.disable_scatters && pays && suits_instruction(emit, access)
}
