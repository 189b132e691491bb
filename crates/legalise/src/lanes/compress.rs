//! Compress and expand: by instruction on AVX-512, elsewhere by a table that holds a permutation for each mask.

use abreast_ir::{Op, Scalar, Type, Value};
use abreast_target::Feature;

use crate::emit::{Emitter, Operation};
use crate::facts::first_of_run;
use crate::lanes::shuffle::look_up;
use abreast_analysis::Range;

/// A table has a row for each mask of up to this many lanes.
const TABLE_LANES: u32 = 8;

pub fn by_instruction(emit: &mut Emitter, operation: &Operation) -> Value {
    let scalar = operation.result.scalar;
    let int = emit.int_like(scalar);
    let unit = if emit.bytes_of(int) >= 4 || emit.has(Feature::Vbmi) { int } else { Scalar::I32 };
    let bytes = emit.register_for(operation.result.with_scalar(unit), emit.register_bytes());
    let lanes = bytes / emit.bytes_of(unit);
    let name = format!("x86.avx512.mask.{}.v{lanes}{}", operation.op.name(), unit.name());
    let value = emit.as_int(operation.args[0]);
    let result = by_halves(emit, operation.op, [value, operation.args[1]], lanes, &|emit, [value, mask]| {
        let own_lanes = emit.lanes(value);
        let units = emit.resize(value, unit, false);
        let (units, mask) = (emit.tile(units, lanes), emit.tile(mask, lanes));
        // Merging into the operand avoids a false dependency that zeroing has on some processors.
        let moved = emit.intrinsic(&name, &[units, units, mask], Type::vector(unit, lanes));
        let moved = emit.fit(moved, own_lanes);
        emit.resize(moved, int, false)
    });
    emit.retype(result, scalar)
}

/// How many lanes one look-up in a table moves.
pub fn table_lanes(emit: &Emitter, scalar: Scalar) -> u32 {
    (emit.integer_register_bytes() / emit.bytes_of(scalar)).clamp(4, TABLE_LANES)
}

pub fn by_table(emit: &mut Emitter, operation: &Operation) -> Value {
    let (op, scalar) = (operation.op, operation.result.scalar);
    let lanes = table_lanes(emit, scalar);
    let value = emit.as_int(operation.args[0]);
    let result = by_halves(emit, op, [value, operation.args[1]], lanes, &|emit, [value, mask]| {
        let ty = emit.ty(value);
        let moves_bytes = emit.vector_bytes(ty) <= 16 && emit.has(Feature::ByteShuffle);
        let units = if moves_bytes { emit.as_lanes_of(value, Scalar::I8) } else { value };
        let indices = permutation(emit, op, mask, emit.lanes(units) / ty.lanes);
        let moved = look_up(emit, units, indices);
        emit.reinterpret(moved, ty)
    });
    emit.retype(result, scalar)
}

/// Compresses the lanes from `first` that a mask of at most [`table_lanes`] stands for. The indices of a `foreach` need
/// no shuffle: the table holds their lanes' numbers.
pub fn compress_slice(emit: &mut Emitter, value: Value, first: u32, mask: Value) -> Value {
    let lanes = emit.lanes(mask);
    let Some(start) = first_of_run(emit.function, value) else {
        let slice = emit.slice(value, first, lanes);
        return emit.op(Op::Compress, &[slice, mask]);
    };
    let (numbers, scalar) = (permutation(emit, Op::Compress, mask, 1), emit.ty(start).scalar);
    let (numbers, start) = (emit.resize(numbers, scalar, false), emit.splat(start, lanes));
    let start = emit.op_int(Op::Add, start, first.into());
    emit.op(Op::Add, &[start, numbers])
}

/// Loads the row for `mask`, with an index for each of the `units` of each lane.
fn permutation(emit: &mut Emitter, op: Op, mask: Value, units: u32) -> Value {
    let lanes = emit.lanes(mask);
    let row = |bits: u32| {
        let mut active = (0..lanes).filter(move |lane| bits >> lane & 1 != 0);
        (0..lanes).flat_map(move |lane| {
            let from = if op == Op::Compress { active.next().unwrap_or(0) } else { (bits % (1 << lane)).count_ones() };
            (0..units).map(move |unit| (from * units + unit) as u8)
        })
    };
    let table = emit.table(&format!("{}.{lanes}x{units}", op.name()), || (0..1 << lanes).flat_map(row).collect());
    let bits = emit.op(Op::Ballot, &[mask]);
    let offset = emit.op_int(Op::Mul, bits, (lanes * units).into());
    let address = emit.op(Op::PtrAdd, &[table, offset]);
    let indices = emit.load_at(address, 0, Type::vector(Scalar::I8, lanes * units));
    emit.context.frame.ranges.declare(indices, Range::unsigned((lanes * units).ilog2()));
    indices
}

/// Halves a value and its mask until `small` can do the work, on at most `lanes` lanes. The packed upper half is
/// rotated by the number of active lanes in the lower.
fn by_halves(
    emit: &mut Emitter,
    op: Op,
    [value, mask]: [Value; 2],
    lanes: u32,
    small: &impl Fn(&mut Emitter, [Value; 2]) -> Value,
) -> Value {
    if emit.lanes(value) <= lanes {
        return small(emit, [value, mask]);
    }
    let ([low, high], [low_mask, high_mask]) = (emit.halves(value), emit.halves(mask));
    let ty = emit.ty(low);
    let count = active_count(emit, low_mask);
    let count = emit.resize(count, ty.scalar, false);
    let (count, lane) = (emit.splat(count, ty.lanes), emit.constant(ty, i64::from));
    let from_low = emit.op(Op::ULt, &[lane, count]);
    let halves = if op == Op::Compress {
        let [low, high] = [[low, low_mask], [high, high_mask]].map(|half| by_halves(emit, op, half, lanes, small));
        let indices = emit.op(Op::Sub, &[lane, count]);
        let rotated = look_up(emit, high, indices);
        [emit.select(from_low, low, rotated), rotated]
    } else {
        let (unread, indices) = (emit.select(from_low, high, low), emit.op(Op::Add, &[lane, count]));
        let rotated = look_up(emit, unread, indices);
        [[low, low_mask], [rotated, high_mask]].map(|half| by_halves(emit, op, half, lanes, small))
    };
    emit.concat(&halves)
}

fn active_count(emit: &mut Emitter, mask: Value) -> Value {
    if emit.lanes(mask) > u64::BITS {
        let counts = emit.halves(mask).map(|half| active_count(emit, half));
        return emit.op(Op::Add, &counts);
    }
    let bits = emit.op(Op::Ballot, &[mask]);
    emit.op(Op::PopCount, &[bits])
}
