//! A product of matrices. A block of sums stays in registers while all its terms are added: rows of the right factor are
//! vectors, and the elements of the left one are broadcast.

use abreast_ir::matrix::Product;
use abreast_ir::{Op, Type, Value, Values};

use super::{advanced, fold, greatest_divisor, lanes_for, repeat};
use crate::emit::Emitter;

pub fn lower(emit: &mut Emitter, shape: Product, args: &[Value]) {
    let (Product { rows, columns, terms, scalar, .. }, bytes) = (shape, emit.bytes_of(shape.scalar));
    let ty = Type::vector(scalar, lanes_for(emit, scalar, columns));
    // The other registers hold the factors.
    let most_sums = emit.context.target.register_count() * 3 / 4;
    let across = greatest_divisor(columns / ty.lanes, most_sums.isqrt().min(most_sums / 6));
    let down = greatest_divisor(rows, most_sums / across);

    let ([left_row, left_term], row_bytes) = (shape.left_steps().map(|it| it * bytes), columns * bytes);
    let place = |row: u32, vector: u32| i64::from(row * row_bytes + vector * ty.lanes * bytes);
    let places = || (0..down).flat_map(|row| (0..across).map(move |vector| place(row, vector)));

    repeat(emit, columns / ty.lanes / across, |emit, strip| {
        let [result, right, addend] = [0, 2, 3].map(|at| advanced(emit, args[at], strip, across * ty.lanes * bytes));
        repeat(emit, rows / down, |emit, band| {
            let [result, addend] = [result, addend].map(|it| advanced(emit, it, band, down * row_bytes));
            let left = advanced(emit, args[1], band, down * left_row);
            let first: Values = places().map(|at| emit.load_at(addend, at, ty)).collect();
            // Given several terms in a turn, LLVM would take all their loads first, and spill.
            let sums = fold(emit, terms, &first, &mut |emit, term, sums| {
                let (left, right) = (advanced(emit, left, term, left_term), advanced(emit, right, term, row_bytes));
                let vectors: Values = (0..across).map(|at| emit.load_at(right, place(0, at), ty)).collect();
                let mut sums = Values::from_slice(sums);
                for (row, sums) in (0..).zip(sums.chunks_mut(across as usize)) {
                    let factor = emit.load_at(left, (row * left_row).into(), scalar.into());
                    let factor = if ty.is_vector() { emit.splat(factor, ty.lanes) } else { factor };
                    sums.iter_mut().zip(&vectors).for_each(|(sum, &it)| *sum = add_product(emit, factor, it, *sum));
                }
                sums
            });
            places().zip(sums).for_each(|(at, sum)| emit.store_at(result, at, sum));
        });
    });
}

fn add_product(emit: &mut Emitter, a: Value, b: Value, sum: Value) -> Value {
    if emit.ty(sum).scalar.is_float() {
        return emit.op(Op::MulAdd, &[a, b, sum]);
    }
    let product = emit.op(Op::Mul, &[a, b]);
    emit.op(Op::Add, &[product, sum])
}
