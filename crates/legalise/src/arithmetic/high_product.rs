//! The high halves of unsigned products on x86. LLVM loses sight of them beside a comparison, and has no vector code for
//! those of 64 bits.

use abreast_ir::Scalar::{I16, I32, I64};
use abreast_ir::{Op, Value};

use crate::emit::{Emitter, Operation};

const LOW_HALF: i64 = u32::MAX as i64;

pub fn unsigned(emit: &mut Emitter, operation: &Operation) -> Value {
    let [a, b] = [operation.args[0], operation.args[1]];
    match operation.result.scalar {
        I16 => of_halves(emit, operation),
        I32 => of_words(emit, [a, b]),
        _ => of_double_words(emit, [a, b]),
    }
}

fn of_halves(emit: &mut Emitter, operation: &Operation) -> Value {
    let bytes = emit.register_for(operation.result, emit.integer_register_bytes());
    let name = match bytes {
        16 => "x86.sse2.pmulhu.w",
        32 => "x86.avx2.pmulhu.w",
        _ => "x86.avx512.pmulhu.w.512",
    };
    emit.by_register(&operation.args, bytes, |emit, args| emit.intrinsic(name, args, emit.ty(args[0])))
}

/// The low and the high word of each 64 bits.
fn words(emit: &mut Emitter, value: Value) -> [Value; 2] {
    [emit.op_int(Op::And, value, LOW_HALF), emit.op_int(Op::LShr, value, 32)]
}

/// The even lanes and the odd ones apart, which needs no shuffle across a register.
fn of_words(emit: &mut Emitter, factors: [Value; 2]) -> Value {
    let [a, b] = factors.map(|factor| {
        let pairs = emit.as_lanes_of(factor, I64);
        words(emit, pairs)
    });
    let [even, odd] = [0, 1].map(|side| {
        let product = emit.op(Op::Mul, &[a[side], b[side]]);
        emit.as_lanes_of(product, I32)
    });
    let lanes = emit.lanes(even);
    emit.permute(even, odd, &Vec::from_iter((0..lanes).map(|lane| lane % 2 * lanes + (lane | 1))))
}

fn of_double_words(emit: &mut Emitter, factors: [Value; 2]) -> Value {
    let [[a_low, a_high], [b_low, b_high]] = factors.map(|factor| words(emit, factor));
    let mut step = |factors: [Value; 2], carry: Option<Value>| {
        let product = emit.op(Op::Mul, &factors);
        let sum = carry.map_or(product, |carry| emit.op(Op::Add, &[product, carry]));
        words(emit, sum)
    };
    let [_, carry] = step([a_low, b_low], None);
    let [middle, first] = step([a_high, b_low], Some(carry));
    let [_, second] = step([a_low, b_high], Some(middle));
    let high = emit.op(Op::Mul, &[a_high, b_high]);
    [first, second].into_iter().fold(high, |sum, carry| emit.op(Op::Add, &[sum, carry]))
}
