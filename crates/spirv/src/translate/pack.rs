//! Numbers as fields of words: the `pack` and `unpack` functions.

use abreast_ir::{Op, Scalar, Value};
use spirv::GlslStd450Op as Glsl;

use super::arithmetic::{field, regroup_bits};
use super::emit::Emitter;
use super::{Outcome, Translator};
use crate::Encoding::{self, Float, Snorm, Unorm};
use crate::binary::Operands;

/// The field that stands for 1.
fn most(encoding: Encoding, bits: u32) -> f64 {
    f64::from((1 << (bits - u32::from(encoding == Snorm))) - 1)
}

fn unpack(emit: &Emitter, encoding: Encoding, bits: u32, raw: Value) -> Value {
    if encoding == Float {
        let half = emit.convert(Op::Bitcast, emit.resize(raw, Scalar::I16, false), Scalar::F16);
        return emit.convert(Op::FConvert, half, Scalar::F32);
    }
    let value = emit.op_float(Op::FDiv, emit.convert(Op::SToF, raw, Scalar::F32), most(encoding, bits));
    if encoding == Snorm { emit.op_float(Op::FMax, value, -1.0) } else { value }
}

fn pack(emit: &Emitter, encoding: Encoding, bits: u32, value: Value) -> Value {
    let scaled = |least| emit.op_float(Op::FMul, emit.fclamp(value, least, 1.0), most(encoding, bits));
    match encoding {
        Float => emit.resize(emit.to_bits(emit.convert(Op::FConvert, value, Scalar::F16)), Scalar::I32, false),
        Snorm => field(emit, emit.op(Op::RoundToInt, &[scaled(-1.0)]), 0, bits, false),
        _ => emit.op(Op::RoundToInt, &[scaled(0.0)]),
    }
}

impl Translator<'_> {
    pub(super) fn packing(&self, op: Glsl, operands: Operands) -> Outcome {
        let (emit, operand) = (self.emit, |count| self.sized(operands.word(0)?, count));
        let (encoding, bits, packs) = match op {
            Glsl::PackDouble2x32 => return regroup_bits(emit, &operand(2)?, Scalar::F64).map(Some),
            Glsl::UnpackDouble2x32 => return regroup_bits(emit, &operand(1)?, Scalar::I32).map(Some),
            Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (Snorm, 8, op == Glsl::PackSnorm4x8),
            Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (Unorm, 8, op == Glsl::PackUnorm4x8),
            Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (Snorm, 16, op == Glsl::PackSnorm2x16),
            Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16 => (Unorm, 16, op == Glsl::PackUnorm2x16),
            Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16 => (Float, 16, op == Glsl::PackHalf2x16),
            _ => return Ok(None),
        };
        let offsets = (0..32).step_by(bits as usize);
        Ok(Some(if packs {
            let place =
                |(offset, &value): (u32, _)| emit.op_int(Op::Shl, pack(emit, encoding, bits, value), offset.into());
            vec![emit.reduce(Op::Or, offsets.zip(operand(32 / bits as usize)?.iter()).map(place))]
        } else {
            let word = emit.expect(operand(1)?[0], Scalar::I32);
            offsets
                .map(|offset| unpack(emit, encoding, bits, field(emit, word, offset, bits, encoding == Snorm)))
                .collect()
        }))
    }
}
