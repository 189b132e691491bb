//! Does integer work on bytes and halves in 16-bit lanes, of which a register holds twice as many, when its result fits
//! them or only its low bits are ever read.
//!
//! ```text
//! %1: i32x16 = zext %bytes                %1: i16x16 = zext %bytes
//! %2: i32x16 = mul %1, -74        =>      %2: i16x16 = mul %1, -74
//! %3: i32x16 = ashr %2, 8                 %3: i16x16 = lshr %2, 8
//! %4: i8x16 = trunc %3                    %4: i8x16 = trunc %3
//! ```

use abreast_ir::Scalar::{Bool, I16, I32, I64};
use abreast_ir::{Function, Inst, InstKind, Op, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::{Context, Emitter, Operation};
use abreast_analysis::{Range, Ranges};

const NARROW_BITS: u32 = 16;
/// What it costs to widen a result again, counted in the operations that narrowing must halve to make up for it.
const WIDENING_COST: i64 = 4;

/// What stands for a wide operation.
#[derive(Clone, Copy)]
struct Narrowed {
    op: Op,
    /// How its result is made wide again.
    is_signed: bool,
}

pub fn narrow(context: &mut Context, function: &mut Function) {
    let insts = function.all_insts();
    if !insts.iter().any(|&inst| matches!(function[inst].results[..], [result] if is_extension(function, result))) {
        return;
    }
    super::idioms::rewrite(context, function);
    context.rewrite(function, slice_before_extending);
    let insts = function.all_insts();
    let mut planner = Planner { function, ranges: &mut context.frame.ranges, plans: FxHashMap::default() };
    let demands = demands(function, &insts);
    for &inst in &insts {
        planner.consider(inst, &demands);
    }
    let mut plans = planner.plans;
    keep_profitable(function, &insts, &mut plans, context.target.register_bytes());
    context.rewrite(function, |emit, inst| {
        let operation = Operation::of(emit.function, inst)?;
        let value = match plans.get(&emit.function.result(inst)) {
            Some(&plan) => emit_narrow(emit, &operation, plan),
            None => truncated_extension(emit, &operation)?,
        };
        Some(Values::from_elem(value, 1))
    });
}

/// Lets the work on parts of a vector be narrowed too.
fn slice_before_extending(emit: &mut Emitter, inst: Inst) -> Option<Values> {
    let (InstKind::Permute(indices), &[a, b]) = (emit.function[inst].kind.clone(), &emit.function[inst].args[..])
    else {
        return None;
    };
    let ty = emit.ty(a);
    let is_slice = a == b && indices.len() < ty.lanes as usize && indices.len() > 1 && ty.scalar == I32;
    let range = is_slice.then(|| emit.range(a))?;
    let is_signed = !range.is_natural();
    (range.within(Range::signed(NARROW_BITS)) || range.within(Range::unsigned(NARROW_BITS))).then_some(())?;
    (indices.len() as u32 * NARROW_BITS >= 8 * emit.register_bytes()).then_some(())?;
    let narrow = emit.resize(a, I16, is_signed);
    let slice = emit.permute(narrow, narrow, &indices);
    let wide = emit.resize(slice, I32, is_signed);
    emit.context.frame.ranges.declare(wide, range);
    Some(Values::from_elem(wide, 1))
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

struct Planner<'a> {
    function: &'a Function,
    ranges: &'a mut Ranges,
    /// By the result.
    plans: FxHashMap<Value, Narrowed>,
}

impl Planner<'_> {
    fn consider(&mut self, inst: Inst, demands: &FxHashMap<Value, u32>) -> Option<()> {
        let function = self.function;
        let result = *function[inst].results.first()?;
        let ((op, args), demand) = (function.as_op(result)?, *demands.get(&result)?);
        let numbers = &args[usize::from(op == Op::Select)..];
        let is_narrow = |&number: &Value| is_extension(function, number) || self.plans.contains_key(&number);
        let is_ready = numbers.iter().all(|it| is_narrow(it) || is_uniform_or_constant(function, *it));
        if !is_ready || !numbers.iter().any(is_narrow) || !matches!(function.ty(numbers[0]).scalar, I32 | I64) {
            return None;
        }
        let range = self.ranges.of(function, result);
        let fits = range.within(Range::signed(NARROW_BITS)) || range.within(Range::unsigned(NARROW_BITS));
        let op = self.narrow_op(op, numbers, demand).filter(|_| fits || demand <= NARROW_BITS)?;
        self.plans.insert(result, Narrowed { op, is_signed: fits && !range.is_natural() });
        Some(())
    }

    /// The operation on 16 bits that gives the low 16 bits of the result, or as many as are demanded.
    fn narrow_op(&mut self, op: Op, numbers: &[Value], demand: u32) -> Option<Op> {
        let mut all_within = |bounds| numbers.iter().all(|&it| self.ranges.of(self.function, it).within(bounds));
        let (signed, unsigned) = (all_within(Range::signed(NARROW_BITS)), all_within(Range::unsigned(NARROW_BITS)));
        let constant = numbers.get(1).and_then(|&second| self.function.as_bits(second));
        Some(match (op, constant.filter(|&by| by < NARROW_BITS.into())) {
            _ if is_modular(op) => op,
            (Op::Select, _) | (Op::Shl, Some(_)) => op,
            (Op::LShr | Op::AShr, Some(by)) if unsigned || demand + by as u32 <= NARROW_BITS => Op::LShr,
            (Op::AShr, Some(_)) if signed => op,
            (Op::SMin | Op::SMax | Op::Abs | Op::Eq | Op::Ne | Op::SLt | Op::SLe, _) if signed => op,
            (Op::SDiv | Op::SRem, _) if signed && constant.is_some_and(|by| by <= i16::MAX as u64) => op,
            _ if !unsigned => return None,
            (Op::Eq | Op::Ne, _) => op,
            (Op::SLt | Op::ULt, _) => Op::ULt,
            (Op::SLe | Op::ULe, _) => Op::ULe,
            (Op::SMin | Op::UMin, _) => Op::UMin,
            (Op::SMax | Op::UMax, _) => Op::UMax,
            (Op::SDiv | Op::UDiv, _) if constant.is_some() => Op::UDiv,
            (Op::SRem | Op::URem, _) if constant.is_some() => Op::URem,
            _ => return None,
        })
    }
}

pub fn is_uniform_or_constant(function: &Function, value: Value) -> bool {
    function.def_inst(value).map_or(function.as_lanes(value).is_some(), |inst| function[inst].kind == InstKind::Splat)
}

/// Drops each connected set of operations whose results would have to be widened again too often.
fn keep_profitable(function: &Function, insts: &[Inst], plans: &mut FxHashMap<Value, Narrowed>, register_bytes: u32) {
    let (mut neighbours, mut widened) = (FxHashMap::<Value, Values>::default(), FxHashSet::default());
    let mut planned = Vec::new();
    for &inst in insts {
        let data = &function[inst];
        let user = data.results.first().copied().filter(|result| plans.contains_key(result));
        let truncates = matches!(data.kind, InstKind::Op(Op::Trunc, _))
            && function.ty(data.results[0]).scalar.bits() <= NARROW_BITS;
        planned.extend(user);
        for &arg in data.args.iter().filter(|&&arg| plans.contains_key(&arg) && function.ty(arg).scalar != Bool) {
            if let Some(user) = user {
                neighbours.entry(user).or_default().push(arg);
                neighbours.entry(arg).or_default().push(user);
            } else if !truncates {
                widened.insert(arg);
            }
        }
    }
    let mut seen = FxHashSet::default();
    for start in planned {
        let mut set = Vec::from_iter(seen.insert(start).then_some(start));
        let mut gain = 0;
        for index in 0.. {
            let Some(&value) = set.get(index) else { break };
            let ty = function.ty(value);
            gain += i64::from(ty.lanes * ty.scalar.bits() > 8 * register_bytes);
            gain -= if widened.contains(&value) { WIDENING_COST } else { 0 };
            // An extension is free only where it is part of a load.
            let extends_slice = |&&arg: &&Value| {
                let source = function
                    .as_op(arg)
                    .filter(|_| is_extension(function, arg))
                    .and_then(|it| function.def_inst(it.1[0]));
                source.is_some_and(|inst| matches!(function[inst].kind, InstKind::Permute(_)))
            };
            gain += WIDENING_COST / 2
                * function.as_op(value).map_or(0, |it| it.1.iter().filter(extends_slice).count() as i64);
            set.extend(neighbours.get(&value).into_iter().flatten().filter(|&&neighbour| seen.insert(neighbour)));
        }
        for value in set.iter().filter(|_| gain < 0) {
            plans.remove(value);
        }
    }
}

fn emit_narrow(emit: &mut Emitter, operation: &Operation, plan: Narrowed) -> Value {
    let narrow = |&arg: &Value| if emit.ty(arg).scalar == Bool { arg } else { low_bits(emit, arg) };
    let args: Values = operation.args.iter().map(narrow).collect();
    let result = emit.op(plan.op, &args);
    emit.resize(result, operation.result.scalar, plan.is_signed)
}

fn truncated_extension(emit: &mut Emitter, operation: &Operation) -> Option<Value> {
    let (Op::Trunc, &[wide]) = (operation.op, &operation.args[..]) else { return None };
    let (op, &[narrow]) = emit.function.as_op(wide).filter(|_| is_extension(emit.function, wide))? else { return None };
    Some(emit.resize(narrow, operation.result.scalar, op == Op::SExt))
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
