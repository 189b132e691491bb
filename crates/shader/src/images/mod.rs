//! Turns the operations on images into accesses, for the formats, levels and samplers that the host has named.
//!
//! ```text
//! shader image_read image, %x, %y    =>    if %x, %y are in bounds { load address[%y * width + %x] }; decode each channel
//! ```
//!
//! The accesses are made here. The arithmetic of formats, addressing and filters is in the ISPC files beside.

mod library;
mod sample;
mod texels;

use abreast_base::Diagnostic;
use abreast_interface::shader::ResourceKind;
use abreast_ir::shader::ShaderOp::{self, *};
use abreast_ir::{Builder, Inst, InstKind, Module, Type, Values};

use self::texels::Image;
use crate::Bindings;
use crate::edit::{immediate, rewrite_all};

pub fn run(module: &mut Module, bindings: &Bindings) -> Result<bool, Diagnostic> {
    let mut error = None;
    let changed = rewrite_all(module, |builder, inst| match builder.function[inst].kind {
        InstKind::Shader(InBounds | Copy | Address | Size | Count | Holds | Read | Side) => None,
        InstKind::Shader(op) => {
            let lowered = lower(builder, inst, op, bindings);
            lowered.map_err(|message| _ = error.get_or_insert(Diagnostic::error(builder.span, message))).ok()
        }
        _ => None,
    });
    error.map_or(Ok(changed), Err)
}

fn lower(builder: &mut Builder, inst: Inst, op: ShaderOp, bindings: &Bindings) -> Result<Values, &'static str> {
    let all_args = builder.function[inst].args.clone();
    let ((descriptor, args), (view, resource, _)) =
        (all_args.split_at(2), bindings.get(immediate(builder, all_args[0])));
    let (Some(ty), &ResourceKind::Image { format, levels, .. }) = (view.image, &resource.kind) else {
        unreachable!("the reader has seen that it is an image")
    };
    let side = |axis| {
        let axis = builder.int(Type::I32, axis as i64);
        builder.value(InstKind::Shader(Side), &[descriptor, &[axis]].concat(), Type::I32)
    };
    let sides = (0..ty.dimensions()).map(side).collect();
    let image = Image { ty, format, levels, samples: view.samples, descriptor, sides };
    Ok(match op {
        ImageSize => image.size(builder, args[0]),
        ImageLevels => [builder.int(Type::I32, levels.into())][..].into(),
        ImageSamples if ty.is_multisampled && !ty.is_arrayed => [image.sides[2]][..].into(),
        ImageSamples => [builder.int(Type::I32, view.samples.into())][..].into(),
        ImageRead => {
            let texel = image.locate(builder, args);
            image.read(builder, texel)
        }
        ImageWrite => {
            let texel = image.locate(builder, args);
            image.write(builder, texel, &args[5..])
        }
        TexelAddress if format.channels != [ty.scalar.bits()] => {
            return Err("an atomic needs an image with one channel of its own size");
        }
        TexelAddress => {
            let texel = image.locate(builder, args);
            [image.address(builder), texel.index, texel.in_bounds][..].into()
        }
        SampleImplicit if levels > 1 => {
            return Err("for an image of several levels, an implicit level is not supported");
        }
        _ => sample::lower(builder, &image, bindings.get(immediate(builder, args[0])).0.sampler, op, &args[1..]),
    })
}
