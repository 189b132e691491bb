//! The accesses to texels whose format is in the descriptor. Those of each size stand behind a test.

use abreast_ir::{Builder, MemType, Mode, Op, Scalar, Type, Value, Values};

use super::Texel;
use super::library::call;
use crate::edit::guarded;

/// The type and the word of each access that a texel may need.
const PIECES: [(Scalar, usize); 6] =
    [(Scalar::I8, 0), (Scalar::I16, 0), (Scalar::I32, 0), (Scalar::I32, 1), (Scalar::I32, 2), (Scalar::I32, 3)];

/// The deref of a piece, and whether the texel has it.
fn piece(
    builder: &mut Builder,
    address: Value,
    format: Value,
    texel: Texel,
    (scalar, word): (Scalar, usize),
) -> (Value, Value) {
    let (bytes, size) = (call(builder, "texel_bytes", &[format], &[]), i64::from(scalar.bits() / 8));
    let end = builder.int(Type::I32, 4 * word as i64 + size);
    let has_piece = builder.op(if scalar == Scalar::I32 { Op::ULe } else { Op::Eq }, &[end, bytes]);
    let stride = builder.op_int(Op::UDiv, bytes, size);
    let stride = builder.resize(stride, Scalar::I64, false);
    let first = builder.op(Op::Mul, &[texel.index, stride]);
    let index = builder.op_int(Op::Add, first, word as i64);
    let pieces = builder.cast(address, Mode::Buffer, MemType::array(MemType::value(scalar), 0, size as u64));
    (builder.element(pieces, index), builder.op(Op::And, &[texel.in_bounds, has_piece]))
}

/// Gives the bits of four components, or where the format lacks one those in `missing`.
pub fn read(builder: &mut Builder, address: Value, format: Value, texel: Texel, missing: [Value; 4]) -> [Value; 4] {
    let mut words = [builder.int(Type::I32, 0); 4];
    for (scalar, word) in PIECES {
        let (deref, exists) = piece(builder, address, format, texel, (scalar, word));
        let bits = guarded(builder, exists, &[scalar.into()], |builder| [builder.load(deref)][..].into())[0];
        let bits = builder.resize(bits, Scalar::I32, false);
        words[word] = builder.op(Op::Or, &[words[word], bits]);
    }
    [0, 1, 2, 3].map(|at| call(builder, "read_component", &[&words[..], &[missing[at], format]].concat(), &[at as u32]))
}

pub fn write(builder: &mut Builder, address: Value, format: Value, texel: Texel, components: [Value; 4]) {
    let zero = builder.int(Type::I32, 0);
    let mut words = [zero; 4];
    for (at, bits) in (0..).zip(components) {
        let (field, place) =
            (call(builder, "write_component", &[bits, format], &[at]), call(builder, "word_of", &[format], &[at]));
        for (number, word) in (0..).zip(&mut words) {
            let is_here = builder.op_int(Op::Eq, place, number);
            let field = builder.select(is_here, field, zero);
            *word = builder.op(Op::Or, &[*word, field]);
        }
    }
    for (scalar, word) in PIECES {
        let (deref, exists) = piece(builder, address, format, texel, (scalar, word));
        let bits = builder.resize(words[word], scalar, false);
        guarded(builder, exists, &[], |builder| {
            builder.store(deref, bits);
            Values::new()
        });
    }
}
