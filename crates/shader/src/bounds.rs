//! Turns the tests of bounds into comparisons, or leaves them out.
//!
//! ```text
//! %ok = shader holds buffer, array, %i    =>    %n = shader count buffer, array; %ok = ult %i, %n
//! ```

use abreast_interface::shader::Settings;
use abreast_ir::shader::ShaderOp;
use abreast_ir::{InstKind, Module, Op, Scalar, Type};

use crate::edit::rewrite_all;

pub fn run(module: &mut Module, settings: &Settings) -> bool {
    rewrite_all(module, |builder, inst| {
        let args = builder.function[inst].args.clone();
        let (index, count) = match (&builder.function[inst].kind, &args[..]) {
            // The checked mode itself sees an access outside a buffer.
            (InstKind::Shader(ShaderOp::Holds), _) if settings.unchecked => {
                return Some([builder.bool(true)][..].into());
            }
            // The size serves all constant places, each of which would otherwise keep a count alive.
            (InstKind::Shader(ShaderOp::Holds), &[resource, element, end, _, _, index])
                if builder.function.as_bits(index) == Some(0) =>
            {
                let size = builder.value(InstKind::Shader(ShaderOp::Size), &[resource, element], Type::I64);
                return Some([builder.op(Op::ULe, &[end, size])][..].into());
            }
            (InstKind::Shader(ShaderOp::Holds), [array @ .., index]) => {
                (*index, builder.value(InstKind::Shader(ShaderOp::Count), array, Type::I32))
            }
            (InstKind::Shader(ShaderOp::InBounds), &[index, count]) => (index, count),
            _ => return None,
        };
        if settings.exposes_faults {
            let wide = [index, count].map(|it| builder.resize(it, Scalar::I64, true));
            builder.effect(Op::CheckIndex, &wide);
        }
        // Even without checks, a constant can be outside.
        let holds = if settings.unchecked && ![index, count].iter().all(|&it| builder.function.is_constant(it)) {
            builder.bool(true)
        } else {
            let count = builder.resize(count, builder.ty(index).scalar, false);
            builder.op(Op::ULt, &[index, count])
        };
        Some([holds][..].into())
    })
}
