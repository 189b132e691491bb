//! Dot products of the bytes or halves packed in 32-bit lanes.

use abreast_ir::{Op, Scalar, Value};

use crate::emit::{Emitter, Operation};

pub fn by_vnni(emit: &mut Emitter, operation: &Operation) -> Value {
    let bytes = emit.register_for(operation.result, emit.register_bytes());
    emit.by_register(&operation.args, bytes, |emit, args| {
        let [a, b] = [args[0], args[1]].map(|arg| emit.as_lanes_of(arg, Scalar::I8));
        emit.intrinsic(&format!("x86.avx512.vpdpbusd.{}", 8 * bytes), &[args[2], a, b], emit.ty(args[2]))
    })
}

pub fn by_pmaddwd(emit: &mut Emitter, operation: &Operation) -> Value {
    let bytes = emit.register_for(operation.result, emit.integer_register_bytes());
    let name = match bytes {
        16 => "x86.sse2.pmadd.wd",
        32 => "x86.avx2.pmadd.wd",
        _ => "x86.avx512.pmaddw.d.512",
    };
    let products = emit.by_register(&operation.args[..2], bytes, |emit, args| {
        let halves = [args[0], args[1]].map(|arg| emit.as_lanes_of(arg, Scalar::I16));
        emit.intrinsic(name, &halves, emit.ty(args[0]))
    });
    emit.op(Op::Add, &[products, operation.args[2]])
}

/// Four bytes as two products of halves: of the even bytes, and of the odd.
pub fn bytes_as_halves(emit: &mut Emitter, operation: &Operation) -> Value {
    let signs = [operation.op == Op::SDot4, operation.op != Op::UDot4];
    let [a, b] = [0, 1].map(|index| {
        let halves = emit.as_lanes_of(operation.args[index], Scalar::I16);
        low_and_high(emit, halves, signs[index]).map(|part| emit.reinterpret(part, operation.result))
    });
    a.into_iter().zip(b).fold(operation.args[2], |sum, (a, b)| emit.op(Op::Dot2, &[a, b, sum]))
}

pub fn halves_as_words(emit: &mut Emitter, operation: &Operation) -> Value {
    let [a, b] = [0, 1].map(|index| low_and_high(emit, operation.args[index], true));
    a.into_iter().zip(b).fold(operation.args[2], |sum, (a, b)| {
        let product = emit.op(Op::Mul, &[a, b]);
        emit.op(Op::Add, &[sum, product])
    })
}

/// The two halves of each lane, each extended to a whole one.
fn low_and_high(emit: &mut Emitter, value: Value, signed: bool) -> [Value; 2] {
    let half = i64::from(emit.ty(value).scalar.bits() / 2);
    let raised = emit.op_int(Op::Shl, value, half);
    [raised, value].map(|part| emit.op_int(if signed { Op::AShr } else { Op::LShr }, part, half))
}
