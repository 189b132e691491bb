//! Does integer work on bytes and halves in 16-bit lanes, of which a register holds twice as many, when its result fits
//! them or only its low bits are ever read.
//!
//! ```text
//! %1: i32x16 = zext %bytes                %1: i16x16 = zext %bytes
//! %2: i32x16 = mul %1, -74        =>      %2: i16x16 = mul %1, -74
//! %3: i32x16 = ashr %2, 8                 %3: i16x16 = lshr %2, 8
//! %4: i8x16 = trunc %3                    %4: i8x16 = trunc %3
//! ```

use abreast_ir::Scalar::{I16, I32, I64};
use abreast_ir::{Function, Inst, InstKind, Op, Value, Values};
use rustc_hash::FxHashMap;

use crate::emit::{Context, Emitter, Operation};
use crate::facts::Range;

const NARROW_BITS: u32 = 16;

pub fn narrow(context: &mut Context, function: &mut Function) {
    let insts = function.all_insts();
    let is_seed = |&inst: &Inst| matches!(function[inst].results[..], [result] if is_extension(function, result));
    if insts.iter().any(is_seed) {
        let demands = demands(function, &insts);
        context.rewrite(function, |emit, inst| {
            let operation = Operation::of(emit.function, inst)?;
            let result = emit.function.result(inst);
            let demand = demands.get(&result).copied()?;
            narrowed(emit, &operation, result, demand).map(|value| Values::from_elem(value, 1))
        });
    }
}

/// Whether a vector is bytes or halves made wider.
fn is_extension(function: &Function, value: Value) -> bool {
    matches!(function.as_op(value), Some((Op::SExt | Op::ZExt, &[from]))
        if function.ty(from).is_vector() && (8..=NARROW_BITS).contains(&function.ty(from).scalar.bits()))
}

/// How many low bits of each value are read.
fn demands(function: &Function, insts: &[Inst]) -> FxHashMap<Value, u32> {
    let mut demands = FxHashMap::<Value, u32>::default();
    for &inst in insts.iter().rev() {
        let data = &function[inst];
        let own = data.results.first().and_then(|result| demands.get(result)).copied().unwrap_or(0);
        let constant = data.args.get(1).and_then(|&second| function.as_bits(second));
        for (index, &arg) in data.args.iter().enumerate() {
            let all = function.ty(arg).scalar.bits();
            let demand = match (&data.kind, index, constant) {
                (InstKind::Op(Op::And, _), 0, Some(mask)) => own.min(u64::BITS - mask.leading_zeros()),
                (InstKind::Op(Op::LShr | Op::AShr, _), 0, Some(by @ 0..64)) => own + by as u32,
                (InstKind::Op(Op::Shl | Op::Trunc, _), 0, _) | (InstKind::Op(Op::Select, _), 1.., _) => own,
                (InstKind::Op(op, _), ..) if is_modular(*op) => own,
                _ => all,
            };
            let known = demands.entry(arg).or_default();
            *known = demand.min(all).max(*known);
        }
    }
    demands
}

/// Whether the low bits of the result depend only on those of the operands.
fn is_modular(op: Op) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Not)
}

fn narrowed(emit: &mut Emitter, operation: &Operation, result: Value, demand: u32) -> Option<Value> {
    let numbers = &operation.args[usize::from(operation.op == Op::Select)..];
    let ty = emit.ty(*numbers.first()?);
    let is_wide = ty.is_vector() && matches!(ty.scalar, I32 | I64);
    let seeded = numbers.iter().any(|&number| is_extension(emit.function, number));
    if !is_wide || !seeded || !numbers.iter().all(|&number| narrows_for_free(emit.function, number)) {
        return None;
    }
    let range = emit.range(result);
    let fits = range.within(Range::signed(NARROW_BITS)) || range.within(Range::unsigned(NARROW_BITS));
    let op = narrow_op(emit, operation, numbers, demand).filter(|_| fits || demand <= NARROW_BITS)?;
    let narrow = |&arg: &Value| if emit.ty(arg) == ty { low_bits(emit, arg) } else { arg };
    let args: Values = operation.args.iter().map(narrow).collect();
    let narrow = emit.op(op, &args);
    let wide = emit.resize(narrow, ty.scalar, fits && !range.is_natural());
    // A shift that drops bits which nothing reads gives another number.
    if fits && (demand > NARROW_BITS || op != Op::LShr) {
        emit.context.frame.ranges.declare(wide, range);
    }
    Some(wide)
}

/// The operation on 16 bits that gives the low 16 bits of the result, or as many as are demanded.
fn narrow_op(emit: &mut Emitter, operation: &Operation, numbers: &[Value], demand: u32) -> Option<Op> {
    let mut all_within = |bounds| numbers.iter().all(|&number| emit.range(number).within(bounds));
    let (signed, unsigned) = (all_within(Range::signed(NARROW_BITS)), all_within(Range::unsigned(NARROW_BITS)));
    let constant = numbers.get(1).and_then(|&second| emit.function.as_bits(second));
    let shift = constant.filter(|&by| by < NARROW_BITS.into());
    Some(match (operation.op, shift) {
        (op, _) if is_modular(op) => op,
        (op @ Op::Select, _) | (op @ Op::Shl, Some(_)) => op,
        (Op::LShr | Op::AShr, Some(_)) if unsigned => Op::LShr,
        (Op::AShr, Some(_)) if signed => Op::AShr,
        (Op::LShr | Op::AShr, Some(by)) if demand + by as u32 <= NARROW_BITS => Op::LShr,
        (op @ (Op::SMin | Op::SMax | Op::Abs), _) if signed => op,
        (Op::SMin | Op::UMin, _) if unsigned => Op::UMin,
        (Op::SMax | Op::UMax, _) if unsigned => Op::UMax,
        (Op::SDiv | Op::UDiv, _) if unsigned && constant.is_some() => Op::UDiv,
        (Op::SRem | Op::URem, _) if unsigned && constant.is_some() => Op::URem,
        (op @ (Op::SDiv | Op::SRem), _) if signed && constant.is_some_and(|by| by <= i16::MAX as u64) => op,
        _ => return None,
    })
}

fn narrows_for_free(function: &Function, value: Value) -> bool {
    is_extension(function, value)
        || function.def_inst(value).is_some_and(|it| function[it].kind == InstKind::Splat)
        || function.as_lanes(value).is_some()
}

fn low_bits(emit: &mut Emitter, value: Value) -> Value {
    let ty = emit.ty(value).with_scalar(I16);
    if let Some(lanes) = emit.function.as_lanes(value) {
        return emit.function.constant_lanes(ty, lanes);
    }
    let definition = &emit.function[emit.function.def_inst(value).expect("an extension or a splat")];
    let (signed, source) = (matches!(definition.kind, InstKind::Op(Op::SExt, _)), definition.args[0]);
    let narrow = emit.resize(source, I16, signed);
    emit.tile(narrow, ty.lanes)
}
