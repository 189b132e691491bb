//! Loads and stores. Whatever sequence stands for an access, it touches no page that no active lane touches, and writes
//! no byte that no active lane writes.

mod access;
mod addresses;
mod all_on;
mod combine;
mod fixed;
mod gather;
mod group;
mod masked;
mod packed;
mod padding;
mod private;
mod records;
mod skips;
mod strided;
mod tables;
mod window;

use abreast_ir::{Inst, Values};
pub use all_on::copy_for_all_on;
pub use combine::combine;
pub use packed::{buffer_packed_stores, store_packed};
pub use padding::pad_variables;
pub use private::{add_margins, note_private_variables};
pub use tables::note_scatters;

use self::access::{LaneAccess, Spread};
use crate::emit::Emitter;

/// Halves an access whose mask has more lanes than a ballot.
pub fn split_wide_access(emit: &mut Emitter, inst: Inst) -> Option<Values> {
    let access = LaneAccess::of(emit, inst).filter(|access| access.ty.lanes > u64::BITS)?;
    let half = access.ty.lanes / 2;
    let loaded: Values = [0, half].into_iter().filter_map(|start| access.slice(emit, start, half).emit(emit)).collect();
    Some((!loaded.is_empty()).then(|| emit.concat(&loaded)).into_iter().collect())
}

/// Replaces an access that the target has no good instruction for.
pub fn lower(emit: &mut Emitter, inst: Inst) -> Option<Values> {
    if let Some(loaded) = fixed::split_by_mask(emit, inst) {
        return Some(loaded);
    }
    let access = LaneAccess::of(emit, inst)?;
    if let Some(loaded) = private::access_contiguous(emit, &access) {
        return Some(loaded);
    }
    let loaded = match (access.spread, access.stored) {
        _ if emit.function.as_bits(access.mask) == Some(0) => access.stored.is_none().then(|| emit.int(access.ty, 0)),
        (Spread::Contiguous(_), _) if emit.is_all_on(access.mask) => access.emit(emit),
        (Spread::Contiguous(_), _) if !access.ty.is_vector() => masked::of_scalar(emit, &access),
        (Spread::Contiguous(_), _) if masked::is_native(emit, access.ty.scalar) => return None,
        (Spread::Contiguous(_), None) => Some(masked::load(emit, &access)),
        (Spread::Contiguous(_), Some(value)) => {
            masked::store(emit, &access, value);
            None
        }
        (Spread::Stride(_), _) => access.with_offsets(emit).emit(emit),
        (Spread::Offsets(..), None) => Some(gather::load(emit, &access)?),
        (Spread::Offsets(..), Some(value)) => gather::store(emit, &access, value).then_some(None)?,
    };
    Some(loaded.into_iter().collect())
}
