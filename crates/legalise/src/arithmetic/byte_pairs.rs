//! Keeps the even lanes of widened bytes in one register and the odd ones in the next, where nothing can tell.
//!
//! ```text
//! %1: i16x32 = zext %bytes          %1: i16x32 = (and %pairs, 255), (lshr %pairs, 8)
//! %2: i16x32 = mul %1, %1     =>    %2: i16x32 = mul %1, %1
//! %3: i8x32 = trunc %2              %3: i8x32 = or (and %2.first, 255), (shl %2.second, 8)
//! ```
//!
//! In their usual order, lanes would cross between the 16-byte blocks of a register on the way in and on the way out.

use abreast_ir::Scalar::{Bool, I8, I16};
use abreast_ir::{Function, Inst, InstKind, Op, Value, Values};
use abreast_target::Feature;
use rustc_hash::{FxHashMap, FxHashSet};

use super::narrow::is_uniform_or_constant;
use crate::emit::{Context, Emitter, Operation};

pub fn split_byte_pairs(context: &mut Context, function: &mut Function) {
    if !context.target.has(Feature::Avx2) {
        return;
    }
    let reordered = values_in_any_order(function, context.target.register_bytes());
    if reordered.is_empty() {
        return;
    }
    let takes_reordered = |inst: Inst| function[inst].args.first().is_some_and(|first| reordered.contains(first));
    let ends: FxHashSet<Inst> = function.all_insts().into_iter().filter(|&inst| takes_reordered(inst)).collect();
    context.rewrite(function, |emit, inst| {
        let Operation { op, args, result, .. } = Operation::of(emit.function, inst)?;
        let value = match (op, result.scalar) {
            (Op::SExt | Op::ZExt, I16) if reordered.contains(&emit.function.result(inst)) => {
                (emit.ty(args[0]).scalar == I8).then(|| split(emit, args[0], op == Op::SExt))?
            }
            (Op::Trunc, I8) if ends.contains(&inst) => join(emit, args[0]),
            _ => return None,
        };
        Some(Values::from_elem(value, 1))
    });
}

/// The values between widened bytes and truncation, in the sets that are only ever used lane by lane.
fn values_in_any_order(function: &Function, register_bytes: u32) -> FxHashSet<Value> {
    let (mut neighbours, mut ordered) = (FxHashMap::<Value, Values>::default(), Vec::new());
    let is_truncated = |value| matches!(function.as_op(value), Some((Op::Trunc, _)));
    let mut truncations = FxHashMap::default();
    for inst in live_insts(function) {
        let data = &function[inst];
        let known: Values = data.args.iter().copied().filter(|arg| neighbours.contains_key(arg)).collect();
        let is_lane_by_lane = |op: Op| op.row().is_pure() && !op.row().reads_other_lanes();
        let operation = Operation::of(function, inst).filter(|it| is_lane_by_lane(it.op) && !it.args.is_empty());
        let Some(Operation { op, args, result: ty, .. }) = operation else {
            ordered.extend(known);
            continue;
        };
        let is_same_in_all = |&arg: &Value| {
            function.as_bits(arg).is_some() || !function.is_constant(arg) && is_uniform_or_constant(function, arg)
        };
        let result = function.result(inst);
        match (op, function.ty(args[0]).scalar, ty.scalar) {
            // Bytes that are cut from wider lanes, or packed into them, never need to be bytes.
            (Op::SExt | Op::ZExt, I8, _) if truncations.contains_key(&args[0]) => ordered.push(truncations[&args[0]]),
            (Op::SExt | Op::ZExt, I8, I16) if ty.lanes >= register_bytes && !is_truncated(args[0]) => {
                neighbours.insert(result, Values::new());
            }
            _ if known.is_empty() => {}
            (Op::Trunc, I16, I8) => _ = truncations.insert(result, args[0]),
            (_, _, I16 | Bool) if args.iter().all(|arg| known.contains(arg) || is_same_in_all(arg)) => {
                known.iter().for_each(|&arg| neighbours.entry(arg).or_default().push(result));
                neighbours.insert(result, known);
            }
            _ => ordered.extend(known),
        }
    }
    while let Some(value) = ordered.pop() {
        ordered.extend(neighbours.remove(&value).into_iter().flatten());
    }
    neighbours.into_keys().collect()
}

/// Narrowing leaves a wide copy of each result behind, which nothing reads.
fn live_insts(function: &Function) -> Vec<Inst> {
    let mut used = FxHashSet::<Value>::default();
    let mut live: Vec<Inst> = function.all_insts();
    live.reverse();
    live.retain(|&inst| {
        let data = &function[inst];
        let is_live = !matches!(data.kind, InstKind::Op(Op::SExt | Op::ZExt, _)) || used.contains(&data.results[0]);
        used.extend(data.args.iter().filter(|_| is_live));
        is_live
    });
    live.reverse();
    live
}

fn split(emit: &mut Emitter, bytes: Value, is_signed: bool) -> Value {
    let pairs = emit.as_lanes_of(bytes, I16);
    let (raised, down) = (emit.op_int(Op::Shl, pairs, 8), if is_signed { Op::AShr } else { Op::LShr });
    let halves = [raised, pairs].map(|high| emit.op_int(down, high, 8));
    emit.concat(&halves)
}

fn join(emit: &mut Emitter, value: Value) -> Value {
    let [even, odd] = emit.halves(value);
    let (low, high) = (emit.op_int(Op::And, even, 0xff), emit.op_int(Op::Shl, odd, 8));
    let pairs = emit.op(Op::Or, &[low, high]);
    emit.as_lanes_of(pairs, I8)
}
