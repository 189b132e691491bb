//! Loads and stores of matrices: by whole registers if all elements are in bounds, and else one by one.

use abreast_ir::matrix::Transfer;
use abreast_ir::{BranchHint, Op, Scalar, Type, Value, Values};

use super::{advanced, greatest_divisor, lanes_for, repeat};
use crate::emit::Emitter;

/// In one turn of the innermost loop, and along the side of a block that is transposed.
const VECTORS: u32 = 8;

pub fn lower(emit: &mut Emitter, shape: Transfer, is_load: bool, args: &[Value]) {
    let [matrix, base, offset, stride, size] = [0, 1, 2, 3, 4].map(|at| args[at]);
    let before_last = emit.op_int(Op::Mul, stride, (shape.lines - 1).into());
    let line_bytes = shape.length * emit.bytes_of(shape.stored);
    let extent = emit.op_int(Op::Add, before_last, line_bytes.into());
    let room = emit.op(Op::USubSat, &[size, offset]);
    let is_inside = emit.op(Op::ULe, &[extent, room]);
    emit.open_if(is_inside, BranchHint::Likely, &[]);
    let start = emit.op(Op::PtrAdd, &[base, offset]);
    by_blocks(emit, shape, is_load, matrix, start, stride);
    emit.open_else();
    by_elements(emit, shape, is_load, args);
    emit.close();
}

fn by_blocks(emit: &mut Emitter, shape: Transfer, is_load: bool, matrix: Value, start: Value, stride: Value) {
    let Transfer { lines, length, stored, held, is_transposed } = shape;
    let ([down, along], bytes) = (shape.steps().map(|it| it * emit.bytes_of(held)), emit.bytes_of(stored));
    let lanes =
        if is_transposed { lanes_for(emit, held, lines | length).min(VECTORS) } else { lanes_for(emit, held, length) };
    let across = if is_transposed { 1 } else { greatest_divisor(length / lanes, VECTORS) };
    let height = if is_transposed { lanes } else { greatest_divisor(lines, VECTORS / across) };
    repeat(emit, lines / height, |emit, band| {
        let first_line = emit.op_int(Op::Mul, band, height.into());
        let distance = emit.op(Op::Mul, &[first_line, stride]);
        let (start, matrix) = (emit.op(Op::PtrAdd, &[start, distance]), advanced(emit, matrix, band, height * down));
        repeat(emit, length / lanes / across, |emit, strip| {
            let mut line = advanced(emit, start, strip, across * lanes * bytes);
            let matrix = advanced(emit, matrix, strip, across * lanes * along);
            let (mut outer, mut own) = (Vec::new(), Vec::new());
            for number in 0..height {
                outer.extend((0..across).map(|at| (line, at * lanes * bytes)));
                own.extend((0..across).map(|at| {
                    (matrix, if is_transposed { number * along } else { number * down + at * lanes * along })
                }));
                line = emit.op(Op::PtrAdd, &[line, stride]);
            }
            let ((sources, from), (targets, to)) =
                if is_load { ((outer, stored), (own, held)) } else { ((own, held), (outer, stored)) };
            let load = |(pointer, offset): (Value, u32)| {
                let vector = emit.load_at(pointer, offset.into(), Type::vector(from, lanes));
                converted(emit, vector, held)
            };
            let mut vectors: Values = sources.into_iter().map(load).collect();
            if is_transposed {
                transpose(emit, &mut vectors);
            }
            for ((pointer, offset), vector) in targets.into_iter().zip(vectors) {
                let vector = converted(emit, vector, to);
                emit.store_at(pointer, offset.into(), vector);
            }
        });
    });
}

/// Each stage swaps the blocks off the diagonal of squares twice their side.
fn transpose(emit: &mut Emitter, vectors: &mut [Value]) {
    let lanes = vectors.len() as u32;
    for side in (0..lanes.ilog2()).map(|stage| 1 << stage) {
        for first in (0..lanes).filter(|it| it & side == 0) {
            let pair = [first, first + side].map(|it| it as usize);
            let [a, b] = pair.map(|it| vectors[it]);
            for (place, shift) in pair.into_iter().zip([0, side]) {
                let source = |lane: u32| shift + if lane & side == 0 { lane } else { lanes + lane - side };
                vectors[place] = emit.permute(a, b, &(0..lanes).map(source).collect::<Vec<_>>());
            }
        }
    }
}

fn converted(emit: &mut Emitter, value: Value, to: Scalar) -> Value {
    if emit.ty(value).scalar == to { value } else { emit.convert(Op::FConvert, value, to) }
}

fn by_elements(emit: &mut Emitter, shape: Transfer, is_load: bool, args: &[Value]) {
    let (Transfer { stored, held, .. }, [matrix, base, offset, stride, size]) =
        (shape, [0, 1, 2, 3, 4].map(|at| args[at]));
    let ([down, along], bytes) = (shape.steps().map(|it| it * emit.bytes_of(held)), emit.bytes_of(stored));
    let starts = emit.op_int(Op::USubSat, size, (bytes - 1).into());
    repeat(emit, shape.lines * shape.length, |emit, element| {
        let [line, at] = [Op::UDiv, Op::URem].map(|op| emit.op_int(op, element, shape.length.into()));
        let (before, within) = (emit.op(Op::Mul, &[line, stride]), emit.op_int(Op::Mul, at, bytes.into()));
        let (first, matrix) = (emit.op(Op::Add, &[offset, before]), advanced(emit, matrix, line, down));
        let (place, own) = (emit.op(Op::Add, &[first, within]), advanced(emit, matrix, at, along));
        if is_load {
            let zero = emit.int(held, 0);
            emit.store_at(own, 0, zero);
        }
        let is_inside = emit.op(Op::ULt, &[place, starts]);
        emit.when(is_inside, BranchHint::None, |emit| {
            let outer = emit.op(Op::PtrAdd, &[base, place]);
            let ((source, from), (target, to)) =
                if is_load { ((outer, stored), (own, held)) } else { ((own, held), (outer, stored)) };
            let element = emit.load_at(source, 0, from.into());
            let element = converted(emit, element, to);
            emit.store_at(target, 0, element);
        });
    });
}
