//! Turns the operations on images into accesses, for the formats, levels and samplers that the host has named.
//! For a dynamic resource they are read from its descriptor.
//!
//! ```text
//! shader image_read image, %x, %y    =>    if %x, %y are in bounds { load address[%y * width + %x] }; decode each channel
//! ```
//!
//! The accesses are made here. The arithmetic of formats, addressing and filters is in the ISPC files beside.

mod any_format;
mod library;
mod sample;
mod texels;

use abreast_base::Diagnostic;
use abreast_interface::shader::{self, ResourceKind};
use abreast_ir::shader::ShaderOp::{self, *};
use abreast_ir::{Builder, Inst, InstKind, Module, Op, Scalar, Type, Value, Values};

use self::sample::Sampler;
use self::texels::Image;
use crate::Bindings;
use crate::edit::{immediate, rewrite_all};

#[derive(Clone, Copy)]
struct Texel {
    index: Value,
    in_bounds: Value,
}

pub fn run(module: &mut Module, bindings: &Bindings) -> Result<bool, Diagnostic> {
    let (mut error, pointer_bytes) = (None, module.pointer_bytes);
    let changed = rewrite_all(module, |builder, inst| match builder.function[inst].kind {
        InstKind::Shader(InBounds | Copy | Address | Size | Count | Holds | Read | Field) => None,
        InstKind::Shader(op) => {
            let lowered = lower(builder, inst, op, bindings, pointer_bytes);
            lowered.map_err(|message| _ = error.get_or_insert(Diagnostic::error(builder.span, message))).ok()
        }
        _ => None,
    });
    error.map_or(Ok(changed), Err)
}

fn field(builder: &mut Builder, descriptor: &[Value], offset: u64) -> Value {
    let offset = builder.int(Type::I64, offset as i64);
    builder.value(InstKind::Shader(Field), &[descriptor, &[offset]].concat(), Type::I32)
}

/// So many fields of some bits each, from a word of what [`shader::Resource::dynamic_words`] holds.
fn unpack<const N: usize>(builder: &mut Builder, word: Value, first: u32, bits: u32) -> [Value; N] {
    std::array::from_fn(|at| {
        let field = builder.op_int(Op::LShr, word, (first + at as u32 * bits).into());
        builder.op_int(Op::And, field, (1 << bits) - 1)
    })
}

fn sampler(builder: &mut Builder, descriptor: &[Value], bindings: &Bindings, pointer_bytes: u32) -> Sampler {
    let (view, resource, _) = bindings.get(immediate(builder, descriptor[0]));
    let (choices, floats) = if resource.dynamic.is_some() {
        let start = resource.kind.descriptor_bytes(pointer_bytes);
        let [choices, floats @ ..] = [8, 12, 16, 20].map(|offset| field(builder, descriptor, start + offset));
        (
            unpack(builder, choices, 0, shader::Sampler::CHOICE_BITS),
            floats.map(|it| builder.convert(Op::Bitcast, it, Scalar::F32)),
        )
    } else {
        let shader::Sampler { bias, levels: [least, most], .. } = view.sampler;
        (
            view.sampler.choices().map(|it| builder.int(Type::I32, it.into())),
            [bias, least, most].map(|it| builder.float(Type::F32, it.into())),
        )
    };
    let [magnify, minify, between_levels, u, v, w, border, compare, is_unnormalised] = choices;
    Sampler {
        magnify,
        minify,
        between_levels,
        wraps: [u, v, w],
        border,
        compare,
        is_unnormalised,
        bias_and_levels: floats,
    }
}

fn lower(
    builder: &mut Builder,
    inst: Inst,
    op: ShaderOp,
    bindings: &Bindings,
    pointer_bytes: u32,
) -> Result<Values, &'static str> {
    let all_args = builder.function[inst].args.clone();
    let ((descriptor, args), (view, resource, _)) =
        (all_args.split_at(2), bindings.get(immediate(builder, all_args[0])));
    let (Some(ty), &ResourceKind::Image { format, levels, .. }) = (view.image, &resource.kind) else {
        unreachable!("the reader has seen that it is an image")
    };
    let sides = (0..ty.dimensions() as u64)
        .map(|axis| field(builder, descriptor, u64::from(pointer_bytes) + 4 * axis))
        .collect();
    let (dynamic_format, levels, swizzle) = match resource.dynamic {
        Some(dynamic) => {
            let start = resource.kind.descriptor_bytes(pointer_bytes);
            let [code, word] = [0, 4].map(|offset| field(builder, descriptor, start + offset));
            (dynamic.has_format.then_some(code), builder.op_int(Op::And, word, 0xff), unpack(builder, word, 8, 4))
        }
        None => (None, builder.int(Type::I32, levels.into()), view.swizzle.map(|it| builder.int(Type::I32, it as i64))),
    };
    let image = Image { ty, format, swizzle, dynamic_format, levels, samples: view.samples, descriptor, sides };
    Ok(match op {
        ImageSize => image.size(builder, args[0]),
        ImageLevels => [levels][..].into(),
        ImageSamples if ty.is_multisampled && !ty.is_arrayed => [image.sides[2]][..].into(),
        ImageSamples => [builder.int(Type::I32, view.samples.into())][..].into(),
        ImageRead => {
            let texel = image.locate(builder, args);
            let components = image.read(builder, texel);
            image.swizzled(builder, &components)
        }
        ImageWrite => {
            let texel = image.locate(builder, args);
            image.write(builder, texel, &args[5..])
        }
        TexelAddress if dynamic_format.is_some() || format.channels != [ty.scalar.bits()] => {
            return Err("an atomic needs an image with one channel of its own size");
        }
        TexelAddress => {
            let texel = image.locate(builder, args);
            [image.address(builder), texel.index, texel.in_bounds][..].into()
        }
        SampleImplicit if image.may_have_levels(builder) => {
            return Err("for an image of several levels, an implicit level is not supported");
        }
        _ => {
            let sampler = sampler(builder, &args[..2], bindings, pointer_bytes);
            sample::lower(builder, &image, sampler, op, &args[2..])
        }
    })
}
