//! Numbers as fields of words: texels, and the `pack` and `unpack` functions.

use abreast_ir::{Op, Scalar, Value};
use spirv::GlslStd450Op as Glsl;

use super::arithmetic::{field, regroup_bits};
use super::emit::Emitter;
use super::{Outcome, Translator};
use crate::binary::Operands;
use crate::{Encoding, Format};

/// The type and number of the words that hold a texel.
pub fn words_of(format: Format) -> (Scalar, u32) {
    let bits = format.texel_bytes() * 8;
    let word = if format.channels[0] == 64 { 64 } else { bits.min(32) };
    (Scalar::int_of_bits(word).expect("texels have the sizes of integers"), bits / word)
}

/// For each channel: the word that holds it, its offset there, and its size.
fn fields(format: Format) -> impl Iterator<Item = (usize, u32, u32)> {
    let (word_bits, mut end) = (words_of(format).0.bits(), 0);
    format.channels.iter().map(move |&bits| {
        end += bits;
        (((end - bits) / word_bits) as usize, (end - bits) % word_bits, bits)
    })
}

/// The channels that the format has, as values of the type `scalar`.
pub fn unpack(emit: &Emitter, format: Format, words: &[Value], scalar: Scalar) -> Vec<Value> {
    let signed = matches!(format.encoding, Encoding::Signed | Encoding::Snorm);
    let channel = |(word, offset, bits): (usize, u32, u32)| {
        let word = if bits == 64 { words[word] } else { emit.resize(words[word], Scalar::I32, false) };
        let raw = field(emit, word, offset, bits, signed);
        let normalised = |most: u32| emit.op_float(Op::FDiv, emit.convert(Op::SToF, raw, scalar), most.into());
        match format.encoding {
            Encoding::Signed | Encoding::Unsigned => emit.resize(raw, scalar, signed),
            Encoding::Unorm => normalised((1 << bits) - 1),
            Encoding::Snorm => emit.op_float(Op::FMax, normalised((1 << (bits - 1)) - 1), -1.0),
            Encoding::Float if bits == 32 => emit.convert(Op::Bitcast, raw, scalar),
            Encoding::Float => {
                let half = emit.resize(emit.op_int(Op::Shl, raw, dropped_bits(bits)), Scalar::I16, false);
                emit.convert(Op::FConvert, emit.convert(Op::Bitcast, half, Scalar::F16), scalar)
            }
        }
    };
    fields(format).map(channel).collect()
}

/// The words of a texel. There is a value for each channel of the format.
pub fn pack(emit: &Emitter, format: Format, channels: &[Value]) -> Vec<Value> {
    let (word_type, count) = words_of(format);
    let wide = if word_type == Scalar::I64 { Scalar::I64 } else { Scalar::I32 };
    let mut words = vec![None; count as usize];
    for ((word, offset, bits), &value) in fields(format).zip(channels) {
        let normalised = |least, most: u32| {
            emit.op(Op::RoundToInt, &[emit.op_float(Op::FMul, emit.fclamp(value, least, 1.0), most.into())])
        };
        let raw = match format.encoding {
            Encoding::Signed | Encoding::Unsigned => emit.resize(value, wide, format.encoding == Encoding::Signed),
            Encoding::Unorm => normalised(0.0, (1 << bits) - 1),
            Encoding::Snorm => normalised(-1.0, (1 << (bits - 1)) - 1),
            Encoding::Float if bits == 32 => emit.to_bits(value),
            Encoding::Float => {
                let value = if bits == 16 { value } else { emit.op(Op::FMax, &[emit.float_like(value, 0.0), value]) };
                let half = emit.resize(emit.to_bits(emit.convert(Op::FConvert, value, Scalar::F16)), wide, false);
                emit.op_int(Op::LShr, half, dropped_bits(bits))
            }
        };
        let raw = if format.encoding == Encoding::Unorm { raw } else { field(emit, raw, 0, bits, false) };
        let placed = emit.op_int(Op::Shl, raw, offset.into());
        words[word] = Some(words[word].map_or(placed, |lower| emit.op(Op::Or, &[lower, placed])));
    }
    words.into_iter().flatten().map(|word| emit.resize(word, word_type, false)).collect()
}

/// A float of 10 or 11 bits is a half without its sign and this many of its lowest bits.
fn dropped_bits(bits: u32) -> i64 {
    15u32.saturating_sub(bits).into()
}

impl Translator<'_> {
    pub(super) fn packing(&self, op: Glsl, operands: Operands) -> Outcome {
        let (emit, operand) = (self.emit, |count| self.sized(operands.word(0)?, count));
        let (name, packs) = match op {
            Glsl::PackDouble2x32 => return regroup_bits(emit, &operand(2)?, Scalar::F64).map(Some),
            Glsl::UnpackDouble2x32 => return regroup_bits(emit, &operand(1)?, Scalar::I32).map(Some),
            Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => ("rgba8_snorm", op == Glsl::PackSnorm4x8),
            Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => ("rgba8", op == Glsl::PackUnorm4x8),
            Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => ("rg16_snorm", op == Glsl::PackSnorm2x16),
            Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16 => ("rg16", op == Glsl::PackUnorm2x16),
            Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16 => ("rg16f", op == Glsl::PackHalf2x16),
            _ => return Ok(None),
        };
        let format: Format = name.parse()?;
        Ok(Some(if packs {
            pack(emit, format, &operand(format.channels.len())?)
        } else {
            unpack(emit, format, &operand(1)?, Scalar::F32)
        }))
    }
}
