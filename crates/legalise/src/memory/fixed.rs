//! Accesses whose mask or whose offsets are constants, and so need neither.

use abreast_ir::{Access, Inst, Value, Values};
use abreast_target::Feature;

use super::access::{LaneAccess, Spread};
use super::addresses::Addresses;
use super::group::Group;
use super::records;
use crate::emit::Emitter;

/// The fewest lanes for which a sequence on vectors beats scalar accesses.
const LEAST_LANES: u32 = 4;
/// More plain accesses than this cost more than a masked one.
const MOST_PIECES: usize = 4;
/// The registers that the lanes of an access may lie in, for each register of its own.
const MOST_SPREAD: u32 = 2;

/// Makes plain accesses of the runs of lanes that a constant mask has on.
pub fn split_by_mask(emit: &mut Emitter, inst: Inst) -> Option<Values> {
    let access = LaneAccess::of(emit, inst)?;
    let is_on = emit.function.as_lanes(access.mask).filter(|_| emit.function.as_bits(access.mask).is_none())?;
    let (mut pieces, mut start) = (Vec::new(), 0);
    for run in is_on.chunk_by(|a, b| a == b) {
        let end = start + run.len() as u32;
        while start < end {
            let count = 1 << (end - start).ilog2();
            let count = if count < LEAST_LANES && !matches!(access.spread, Spread::Contiguous(_)) { 1 } else { count };
            pieces.extend((run[0] != 0).then_some((start, count)));
            start += count;
        }
    }
    (pieces.len() <= MOST_PIECES).then_some(())?;

    let mut loaded = emit.int(access.ty, 0);
    for (start, count) in pieces {
        let mut piece = access.slice(emit, start, count);
        if let (1, Spread::Offsets(..)) = (count, piece.spread) {
            let bytes = emit.bytes_of(piece.ty.scalar);
            (piece.base, piece.offset) = (Addresses::to_load(emit, &piece, bytes).of(emit, 0), 0);
        }
        if count == 1 && !matches!(piece.spread, Spread::Contiguous(_)) {
            piece.spread = Spread::Contiguous(Access::default());
        }
        if let Some(part) = piece.emit(emit) {
            let (part, lanes) = (emit.fit(part, access.ty.lanes), access.ty.lanes);
            let pick = |lane| if (start..start + count).contains(&lane) { lanes + lane - start } else { lane };
            loaded = emit.permute(loaded, part, &(0..lanes).map(pick).collect::<Vec<_>>());
        }
    }
    Some(access.stored.is_none().then_some(loaded).into_iter().collect())
}

/// Where all lanes are on and their records lie close together in a known order: one plain access, and permutes.
pub fn access(emit: &mut Emitter, group: &Group) -> Option<Vec<Value>> {
    let (first, element) = (group.first, i64::from(group.element_bytes));
    let Spread::Offsets(offsets, scale) = first.spread else { return None };
    let scalar = emit.ty(offsets).scalar;
    let offsets = emit.function.as_lanes(offsets).filter(|_| emit.is_all_on(first.mask))?;
    let bytes =
        offsets.iter().map(|&bits| i64::from(i32::try_from(scalar.signed(bits)).ok()?).checked_mul(scale.into()));
    let bytes: Vec<i64> = bytes.collect::<Option<_>>().filter(|_| !first.is_absolute(emit.function))?;
    let least = *bytes.iter().min()?;
    let position =
        |bytes: &i64| u32::try_from((bytes - least) / element).ok().filter(|_| (bytes - least) % element == 0);
    let positions: Vec<u32> = bytes.iter().map(position).collect::<Option<_>>()?;
    let length = positions.iter().max()?.checked_add(group.extent())?;
    (length <= MOST_SPREAD * first.ty.lanes * group.members.len() as u32).then_some(())?;
    let offset = first.offset.wrapping_add(least);

    if first.stored.is_none() {
        // Each member would need a permute of every register, where a transpose takes one shuffle.
        let is_spread = length > 2 * first.ty.lanes && group.element_bytes == 4 && group.members.len() > 2;
        if is_spread && !emit.has(Feature::Avx512) {
            return Some(records::access(emit, group));
        }
        let window = emit.load_lanes(first.base, offset, first.ty.with_lanes(length));
        let member = |index: u32| emit.pick(window, positions.iter().map(|position| position + index));
        return Some(group.members.iter().map(|it| it.index).map(member).collect());
    }
    // A store must write each element of the window exactly once.
    let mut sources = vec![None; length as usize];
    for (row, member) in (0..).zip(&group.members) {
        for (lane, position) in (0..).zip(&positions) {
            sources[(position + member.index) as usize].replace(row * first.ty.lanes + lane).is_none().then_some(())?;
        }
    }
    let sources: Vec<u32> = sources.into_iter().collect::<Option<_>>()?;
    let members = emit.concat(&group.stored());
    let window = emit.pick(members, sources);
    emit.store_at(first.base, offset, window);
    Some(Vec::new())
}
