//! Gathers from small variables, which are read whole: a table by permutes, and an array with one element for each lane
//! by selects among its rows. Scatters to such an array are selects too.

use std::ops::RangeInclusive;

use super::addresses::Addresses;
use crate::emit::Context;
use abreast_analysis::Lattice;
use abreast_ir::{Function, InstKind, Op, Step, Type, Value};
use abreast_target::Feature;

use super::access::{LaneAccess, Spread};
use crate::emit::Emitter;
use crate::lanes::shuffle::{Plan, SCALAR_LANE_COST, select_by_bits};

/// A table's index must fit its smallest element.
const MOST_ENTRIES: u32 = 256;
/// How many registers of rows cost as much as one lane's scalar access.
const ROWS_PER_LANE: u32 = 2;
/// Bounds the code for one access.
const MOST_ROWS: i64 = 32;

/// The size of the variable that `pointer` is the start of.
pub fn variable_bytes(emit: &Emitter, pointer: Value) -> Option<u64> {
    let (deref, _) = emit.function.as_deref(pointer)?;
    let ty = match deref.step {
        Step::Local(_) => &deref.ty,
        Step::Global(global) => &Some(&emit.context.globals[global]).filter(|it| it.initialiser.is_some())?.ty,
        _ => return None,
    };
    Some(ty.size(emit.context.layout)).filter(|&size| size > 0 && size <= i32::MAX as u64)
}

pub fn note_scatters(context: &mut Context, function: &Function) {
    let scatters = function.all_insts().into_iter().filter(|&it| matches!(function[it].kind, InstKind::Scatter { .. }));
    context.frame.scattered = scatters.map(|it| function.root(function[it].args[0])).collect();
}

/// The part of a variable that an access can reach.
struct Reach {
    offsets: Value,
    scale: u32,
    lattice: Lattice,
    element: i64,
    /// The least and the greatest scaled offset.
    bytes: RangeInclusive<i64>,
}

impl Reach {
    fn of(emit: &mut Emitter, access: &LaneAccess) -> Option<Reach> {
        let Spread::Offsets(offsets, scale @ (1 | 2 | 4 | 8)) = access.spread else { return None };
        let size = variable_bytes(emit, access.base).filter(|_| emit.context.options.optimise)?;
        let (range, element) = (emit.range(offsets), i64::from(emit.bytes_of(access.ty.scalar)));
        let least = (range.least * i128::from(scale)).max(-i128::from(access.offset));
        let most = (range.most * i128::from(scale)).min(i128::from(size as i64 - element) - i128::from(access.offset));
        let bytes = i64::from(i32::try_from(least).ok()?)..=i64::from(i32::try_from(most).ok()?);
        let lattice = Lattice::of(emit.function, offsets, scale);
        (lattice.period > 0).then_some(Reach { offsets, scale, lattice, element, bytes })
    }

    /// The rows in reach, if each lane's offset is that of its own element in one.
    fn rows(&self) -> Option<Rows> {
        let Lattice { period, remainders } = &self.lattice;
        let (pitch, row_bytes) = (1i64 << period.trailing_zeros().min(30), self.element * remainders.len() as i64);
        let is_own = (0..).zip(remainders).all(|(lane, it)| it.wrapping_sub(remainders[0]) == lane * self.element);
        let first = self.bytes.start() + remainders[0].wrapping_sub(*self.bytes.start()).rem_euclid(pitch);
        let room = self.bytes.end() + self.element - row_bytes - first;
        let count = room.div_euclid(pitch) + 1;
        let no_partial_row =
            first - pitch + row_bytes <= *self.bytes.start() && first + count * pitch > *self.bytes.end();
        let is_regular = is_own && first % i64::from(self.scale) == 0 && pitch >= row_bytes;
        (is_regular && no_partial_row && count > 0).then_some(Rows { first, pitch, count })
    }

    /// Each lane's offset from `first`, unscaled.
    fn offsets_from(&self, emit: &mut Emitter, first: i64) -> Value {
        if first == 0 { self.offsets } else { emit.op_int(Op::Sub, self.offsets, first / i64::from(self.scale)) }
    }

    /// The bit of an unscaled offset that counts `bytes`.
    fn bit_for(&self, bytes: i64) -> u32 {
        bytes.ilog2() - self.scale.ilog2()
    }
}

struct Rows {
    first: i64,
    /// The bytes from one to the next: a power of two.
    pitch: i64,
    count: i64,
}

impl Rows {
    /// Whether selects cost less than scalar accesses. Loads and stores must agree: a load of a row waits long for a
    /// scalar store into it.
    fn are_few(&self, emit: &Emitter, ty: Type) -> bool {
        let registers = emit.vector_bytes(ty).div_ceil(emit.register_bytes());
        // Wider lanes need their masks widened too.
        let registers = registers * emit.bytes_of(ty.scalar).div_ceil(4);
        self.count * i64::from(registers) <= i64::from(ROWS_PER_LANE * ty.lanes).min(MOST_ROWS)
    }

    /// Whether a load of each lane's whole row, which a blend takes from memory, costs less than selects among all rows.
    fn suit_blends(&self, emit: &Emitter, access: &LaneAccess) -> bool {
        let element = emit.bytes_of(access.ty.scalar);
        let has_blends = emit.has(Feature::Sse41) && !emit.has(Feature::Avx512) && element >= 4;
        has_blends
            && self.count > (emit.register_bytes() / element).into()
            && !emit.context.frame.scattered.contains(&access.base)
    }
}

/// What the active lanes load, if this way is the cheapest.
pub fn load(emit: &mut Emitter, access: &LaneAccess) -> Option<Value> {
    let reach = Reach::of(emit, access)?;
    match reach.rows() {
        Some(rows) if rows.suit_blends(emit, access) => Some(blend_rows(emit, access, &reach, &rows)),
        Some(rows) => rows.are_few(emit, access.ty).then(|| select_row(emit, access, &reach, &rows)),
        None => permute_table(emit, access, &reach),
    }
}

fn select_row(emit: &mut Emitter, access: &LaneAccess, reach: &Reach, rows: &Rows) -> Value {
    let load = |row| emit.load_at(access.base, access.offset + rows.first + row * rows.pitch, access.ty);
    let choices = (0..rows.count).map(load).collect();
    let offsets = reach.offsets_from(emit, rows.first);
    select_by_bits(emit, choices, offsets, reach.bit_for(rows.pitch))
}

fn blend_rows(emit: &mut Emitter, access: &LaneAccess, reach: &Reach, rows: &Rows) -> Value {
    // The row at offset 0 serves all members of the array, which then share their addresses.
    let safe = rows.first + rows.pitch * (-rows.first / rows.pitch).clamp(0, rows.count - 1);
    let safe =
        emit.constant(emit.ty(reach.offsets), |lane| (safe + i64::from(lane) * reach.element) / i64::from(reach.scale));
    let offsets = emit.select(access.mask, reach.offsets, safe);
    let addresses = Addresses::harmless(emit, access, offsets);
    let lanes = access.ty.lanes.min(emit.register_bytes() / reach.element as u32);
    let mut register = |first: u32| {
        let row = |emit: &mut Emitter, lane: u32| {
            let address = addresses.of(emit, first + lane);
            emit.load_at(address, -i64::from(lane) * reach.element, access.ty.with_lanes(lanes))
        };
        (1..lanes).fold(row(emit, 0), |blended, lane| {
            let (row, indices) = (row(emit, lane), (0..lanes).map(|it| if it == lane { lanes + it } else { it }));
            emit.permute(blended, row, &indices.collect::<Vec<_>>())
        })
    };
    let registers: Vec<Value> = (0..access.ty.lanes).step_by(lanes as usize).map(&mut register).collect();
    emit.concat(&registers)
}

fn permute_table(emit: &mut Emitter, access: &LaneAccess, reach: &Reach) -> Option<Value> {
    let Reach { element, ref lattice, .. } = *reach;
    let is_aligned = lattice.period % element as u64 == 0 && lattice.remainders.iter().all(|it| it % element == 0);
    let first = reach.bytes.start() + (-reach.bytes.start()).rem_euclid(element);
    let entries = u32::try_from((reach.bytes.end() - first).div_euclid(element) + 1).ok()?;
    if !is_aligned || i64::from(reach.scale) > element || !(2..=MOST_ENTRIES).contains(&entries) {
        return None;
    }
    let table_type = access.ty.with_lanes(entries.next_power_of_two());
    let plan = Plan::choose(emit, table_type, access.ty.lanes)?;
    if plan.cost > SCALAR_LANE_COST * access.ty.lanes {
        return None;
    }
    let table = emit.load_at(access.base, access.offset + first, access.ty.with_lanes(entries));
    let table = emit.pick(table, (0..table_type.lanes).map(|entry| entry.min(entries - 1)));
    let offsets = reach.offsets_from(emit, first);
    let indices = emit.op_int(Op::LShr, offsets, reach.bit_for(element).into());
    Some(plan.look_up(emit, table, indices))
}

/// Stores, if this way is the cheapest. Only a local variable may be written where no lane writes.
pub fn store(emit: &mut Emitter, access: &LaneAccess, value: Value) -> bool {
    let Some(reach) = Reach::of(emit, access).filter(|_| emit.function.is_local(access.base)) else { return false };
    let Some(rows) = reach.rows().filter(|rows| rows.are_few(emit, access.ty)) else { return false };
    let offsets = reach.offsets_from(emit, rows.first);
    let chosen = emit.op_int(Op::LShr, offsets, reach.bit_for(rows.pitch).into());
    let none = emit.constant(emit.ty(chosen), |_| -1);
    let chosen = emit.select(access.mask, chosen, none);
    for row in 0..rows.count {
        let offset = access.offset + rows.first + row * rows.pitch;
        let (is_chosen, old) = (emit.op_int(Op::Eq, chosen, row), emit.load_at(access.base, offset, access.ty));
        let new = emit.select(is_chosen, value, old);
        emit.store_at(access.base, offset, new);
    }
    true
}
