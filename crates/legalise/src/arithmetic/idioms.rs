//! Sums and products of halves that leave 16 bits only on the way: they are clamped or shifted back at once.
//!
//! ```text
//! smin (add (sext %a), (sext %b)), 1000      =>    smin (sext (sadd_sat %a, %b)), 1000
//! ashr (mul (sext %a), (sext %b)), 16        =>    sext (smul_high %a, %b)
//! ```

use abreast_analysis::Range;
use abreast_ir::Scalar::{I16, I32};
use abreast_ir::{BranchHint, Function, InstKind, Op, Value, Values};
use abreast_target::Feature;
use rustc_hash::FxHashMap;

use crate::emit::{Context, Emitter, Operation};

const BITS: u32 = 16;

pub fn rewrite(context: &mut Context, function: &mut Function) {
    let is_clamped = clamped_values(context, function);
    context.rewrite(function, |emit, inst| {
        let Operation { op, args, result, .. } = Operation::of(emit.function, inst)?;
        let (&[a, b], true) = (&args[..], result.is_vector() && result.scalar == I32) else { return None };
        let value = emit.function.result(inst);
        let is_clamped = is_clamped.get(&value) == Some(&true) && !emit.range(value).within(Range::signed(BITS));
        let narrow = match (op, emit.function.as_int(b)) {
            (Op::Add | Op::Sub, _) if is_clamped => {
                let halves = halves(emit, [a, b], true)?;
                emit.op(if op == Op::Add { Op::SAddSat } else { Op::SSubSat }, &halves)
            }
            (Op::AShr | Op::LShr, Some(16)) => {
                let halves = halves(emit, factors(emit.function, a)?, op == Op::AShr)?;
                let high = emit.op(if op == Op::AShr { Op::SMulHigh } else { Op::UMulHigh }, &halves);
                return Some(Values::from_elem(emit.resize(high, I32, op == Op::AShr), 1));
            }
            (Op::AShr, Some(15)) if emit.has(Feature::Ssse3) => {
                let (Op::Add, &[product, half]) = emit.function.as_op(a)? else { return None };
                (emit.function.as_int(half)? == 1 << 14).then_some(())?;
                let halves = halves(emit, factors(emit.function, product)?, true)?;
                // The square of -1.0 is the one result that does not fit, and one less than each does.
                let rounded = rounded_product(emit, halves);
                if halves.iter().any(|&it| emit.range(it).least > i16::MIN.into()) {
                    return Some(Values::from_elem(emit.resize(rounded, I32, true), 1));
                }
                let uniform = factors(emit.function, product)?.into_iter().find_map(|it| splatted(emit.function, it));
                if let Some(factor) = uniform.filter(|_| is_clamped) {
                    let is_least = emit.op_int(Op::Eq, factor, i16::MIN.into());
                    let ty = emit.ty(rounded);
                    emit.open_if(is_least, BranchHint::Rare, &[ty]);
                    let less = emit.op_int(Op::Sub, rounded, 1);
                    let saturated = emit.op_int(Op::SAddSat, less, 1);
                    emit.yield_values(&[saturated]);
                    emit.open_else();
                    emit.yield_values(&[rounded]);
                    let narrow = emit.close()[0];
                    return Some(Values::from_elem(emit.resize(narrow, I32, true), 1));
                }
                let less = emit.op_int(Op::Sub, rounded, 1);
                if !is_clamped {
                    let wide = emit.resize(less, I32, true);
                    return Some(Values::from_elem(emit.op_int(Op::Add, wide, 1), 1));
                }
                emit.op_int(Op::SAddSat, less, 1)
            }
            _ => return None,
        };
        Some(Values::from_elem(emit.resize(narrow, I32, true), 1))
    });
    // What a clamp gives on the way has changed.
    context.frame.ranges = Default::default();
}

/// Of each value that is used, whether its users would give the same for the nearest number of 16 bits.
fn clamped_values(context: &mut Context, function: &Function) -> FxHashMap<Value, bool> {
    let mut is_clamped = FxHashMap::<Value, bool>::default();
    for data in function.all_insts().into_iter().rev().map(|inst| &function[inst]) {
        let mut fits = |value| context.frame.ranges.of(function, value).within(Range::signed(BITS));
        let clamps = matches!(data.kind, InstKind::Op(Op::SMin | Op::SMax, _))
            && (fits(data.results[0]) || is_clamped.get(&data.results[0]) == Some(&true));
        data.args.iter().for_each(|&arg| *is_clamped.entry(arg).or_insert(true) &= clamps);
    }
    is_clamped
}

fn factors(function: &Function, product: Value) -> Option<[Value; 2]> {
    let (Op::Mul, &[a, b]) = function.as_op(product)? else { return None };
    Some([a, b])
}

fn splatted(function: &Function, vector: Value) -> Option<Value> {
    let data = &function[function.def_inst(vector)?];
    (data.kind == InstKind::Splat).then(|| data.args[0])
}

fn halves(emit: &mut Emitter, operands: [Value; 2], signed: bool) -> Option<[Value; 2]> {
    let bounds = if signed { Range::signed(BITS) } else { Range::unsigned(BITS) };
    operands.iter().all(|&it| emit.range(it).within(bounds)).then(|| operands.map(|it| emit.resize(it, I16, signed)))
}

/// The low 16 bits of `(a * b + 0x4000) >> 15`.
fn rounded_product(emit: &mut Emitter, operands: [Value; 2]) -> Value {
    let bytes = emit.register_for(emit.ty(operands[0]), emit.integer_register_bytes());
    let name = match bytes {
        16 => "x86.ssse3.pmul.hr.sw.128",
        32 => "x86.avx2.pmul.hr.sw",
        _ => "x86.avx512.pmul.hr.sw.512",
    };
    emit.by_register(&operands, bytes, |emit, operands| emit.intrinsic(name, operands, emit.ty(operands[0])))
}
