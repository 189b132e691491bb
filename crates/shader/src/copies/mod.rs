//! Copies of large aggregates: most are dropped, and the rest become loops.
//!
//! ```text
//! shader copy %to, %from, %ok    =>    if %ok { for %i { store %to[%i], load %from[%i] } } else { for %i { store %to[%i], 0 } }
//! ```

pub mod forward;
pub mod matrices;

use abreast_ir::shader::ShaderOp;
use abreast_ir::{BranchHint, Builder, InstKind, MemKind, Module, Op, Scalar, Type, Unroll, Value, Values};

use crate::edit::rewrite_all;

const COPY: InstKind = InstKind::Shader(ShaderOp::Copy);

pub fn expand(module: &mut Module) -> bool {
    rewrite_all(module, |builder, inst| {
        let (&COPY, &[to, from, is_valid]) = (&builder.function[inst].kind, &builder.function[inst].args[..]) else {
            return None;
        };
        match builder.function.as_bits(is_valid) {
            Some(is_valid) => fill(builder, to, (is_valid != 0).then_some(from)),
            None => {
                builder.open_if(is_valid, BranchHint::Likely, &[]);
                fill(builder, to, Some(from));
                builder.open_else();
                fill(builder, to, None);
                builder.close();
            }
        }
        Some(Values::new())
    })
}

/// With nothing to copy from, it stores zeros.
fn fill(builder: &mut Builder, to: Value, from: Option<Value>) {
    match builder.deref_of(to).ty.lane_kind().clone() {
        MemKind::Struct { members, .. } => {
            for index in 0..members.len() as u32 {
                let (to, from) = (builder.member(to, index), from.map(|from| builder.member(from, index)));
                fill(builder, to, from);
            }
        }
        MemKind::Array { length, .. } => {
            let count = builder.int(Type::I32, length as i64);
            builder.repeat(count, Unroll::Auto, |builder, index| {
                let (to, from) = (builder.element(to, index), from.map(|from| builder.element(from, index)));
                fill(builder, to, from);
            });
        }
        MemKind::Value(ty) => {
            let value = from.map(|from| load_as(builder, from, ty.scalar)).unwrap_or_else(|| builder.int(ty, 0));
            builder.store(to, value);
        }
        MemKind::Lanes(_) => unreachable!("there are no lanes inside lanes"),
    }
}

/// A `bool` and an integer stand for each other.
fn load_as(builder: &mut Builder, deref: Value, scalar: Scalar) -> Value {
    let value = builder.load(deref);
    match builder.ty(value).scalar {
        Scalar::I32 if scalar == Scalar::Bool => builder.op_int(Op::Ne, value, 0),
        _ => builder.convert(Op::ZExt, value, scalar),
    }
}
