//! The operations on matrices, as loops over blocks that fit the registers. The width of a gang plays no part.

mod product;
mod transfer;

use abreast_ir::matrix::{Product, Transfer};
use abreast_ir::{Inst, Op, Scalar, Type, Unroll, Value, Values};

use crate::emit::Emitter;

pub fn lower(emit: &mut Emitter, inst: Inst, op: Op) {
    let args = emit.function[inst].args.clone();
    let code = args.last().and_then(|&code| emit.function.as_bits(code)).expect("it is verified");
    match op {
        Op::MultiplyMatrices => product::lower(emit, Product::from_code(code).expect("it is verified"), &args),
        _ => transfer::lower(emit, Transfer::from_code(code).expect("it is verified"), op == Op::LoadMatrix, &args),
    }
}

/// The most lanes of a register that divide `count`.
fn lanes_for(emit: &Emitter, scalar: Scalar, count: u32) -> u32 {
    (1 << count.trailing_zeros()).min(emit.register_bytes() / emit.bytes_of(scalar))
}

fn greatest_divisor(of: u32, most: u32) -> u32 {
    (1..=most).rfind(|&it| of.is_multiple_of(it)).unwrap_or(1)
}

/// Runs `body` for each `i64` below `count`, which takes the values that the turn before gave.
fn fold(
    emit: &mut Emitter,
    count: u32,
    first: &[Value],
    body: &mut dyn FnMut(&mut Emitter, Value, &[Value]) -> Values,
) -> Values {
    let zero = emit.int(Type::I64, 0);
    if count == 1 {
        return body(emit, zero, first);
    }
    let types: Vec<Type> = first.iter().map(|&it| emit.ty(it)).collect();
    let label = emit.open_loop(Unroll::Never, &[&[zero], first].concat(), &types);
    let params = emit.params();
    let (carried, next) = (body(emit, params[0], &params[1..]), emit.op_int(Op::Add, params[0], 1));
    let is_done = emit.op_int(Op::Eq, next, count.into());
    emit.exit_if(is_done, label, &carried);
    emit.yield_values(&[&[next], &carried[..]].concat());
    emit.close()
}

fn repeat(emit: &mut Emitter, count: u32, mut body: impl FnMut(&mut Emitter, Value)) {
    fold(emit, count, &[], &mut |emit, turn, _| {
        body(emit, turn);
        Values::new()
    });
}

/// `pointer + turn * bytes`.
fn advanced(emit: &mut Emitter, pointer: Value, turn: Value, bytes: u32) -> Value {
    let distance = emit.op_int(Op::Mul, turn, bytes.into());
    emit.op(Op::PtrAdd, &[pointer, distance])
}
