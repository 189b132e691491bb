//! Replaces loads of system values with arithmetic on the position of the workgroup and of the invocation.
//!
//! ```text
//! load (element @global_id, 1)    =>    %group.y * size.y + %local.y
//! ```
//!
//! The chain must be a bare variable, or an element of one that is an array. Anything else is an error.

use abreast_ir::shader::SystemValue;
use abreast_ir::{Builder, Deref, Function, Inst, InstKind, Mode, Module, Op, Scalar, Step, Type, Value, rewrite};

use crate::position::{EXACT, Position};
use crate::variables::system_value;

/// `position_after` gives the position that holds from an instruction on, if it changes there.
pub fn run(
    function: &mut Function,
    module: &Module,
    position_after: impl Fn(Inst) -> Option<Position>,
) -> Result<(), String> {
    let (mut position, mut fault) = (None, None);
    rewrite(function, |builder, inst| {
        position = position_after(inst).or(position);
        let data = &builder.function[inst];
        let (pointer, value) =
            data.args.iter().find_map(|&arg| Some((arg, system_value(builder.function, module, arg)?)))?;
        let lowered = match data.kind {
            InstKind::Deref(_) => return None,
            InstKind::Load(_) => load(builder, value, pointer, |builder, at| {
                component(builder, &position?, value, at, module.layout().width)
            }),
            _ => None,
        };
        fault = fault.or(lowered.is_none().then_some(value));
        lowered.map(|value| [value][..].into())
    });
    if let Some(value) = fault {
        return Err(format!(
            "the built-in `{}` is used other than by loading it, or one of its elements",
            value.name()
        ));
    }
    drop_derefs(function);
    Ok(())
}

/// Once nothing is loaded through them.
pub fn drop_derefs(function: &mut Function) {
    rewrite(function, |builder, inst| {
        let is_system_value =
            matches!(builder.function[inst].kind, InstKind::Deref(Deref { mode: Mode::SystemValue, .. }));
        is_system_value.then(|| [builder.function.unspecified(Type::PTR)][..].into())
    });
}

/// What a load through `pointer` gives, from each component of the value.
pub fn load(
    builder: &mut Builder,
    value: SystemValue,
    pointer: Value,
    mut component: impl FnMut(&mut Builder, usize) -> Option<Value>,
) -> Option<Value> {
    let is_variable =
        |pointer| matches!(builder.function.as_deref(pointer), Some((Deref { step: Step::Global(_), .. }, _)));
    let (length, index) = match (builder.function.as_deref(pointer)?, value.length()) {
        (_, None) if is_variable(pointer) => return component(builder, 0),
        ((Deref { step: Step::Element, .. }, &[parent, index]), Some(length)) if is_variable(parent) => (length, index),
        _ => return None,
    };
    if let Some(at) = builder.function.as_bits(index).filter(|&at| at < length) {
        return component(builder, at as usize);
    }
    (0..length as usize).try_fold(builder.int(value.scalar(), 0), |otherwise, at| {
        let (element, is_named) = (component(builder, at)?, builder.op_int(Op::Eq, index, at as i64));
        Some(builder.select(is_named, element, otherwise))
    })
}

fn component(builder: &mut Builder, position: &Position, value: SystemValue, at: usize, width: u32) -> Option<Value> {
    let invocations: u32 = position.size.iter().product();
    Some(match value {
        SystemValue::WorkgroupCount => position.groups?[at],
        SystemValue::WorkgroupId => position.group[at],
        SystemValue::LocalId => position.local[at],
        SystemValue::LocalIndex => position.local_index,
        SystemValue::GlobalId => position.global[at],
        SystemValue::SubgroupSize => builder.int(Type::I32, width.into()),
        SystemValue::SubgroupCount => builder.int(Type::I32, invocations.div_ceil(width).into()),
        SystemValue::SubgroupId if invocations <= width => builder.int(Type::I32, 0),
        SystemValue::SubgroupId => {
            let lane = builder.op(Op::LaneIndex, &[]);
            let first = builder.op_with(Op::Sub, EXACT, &[position.local_index, lane]);
            builder.op_int(Op::LShr, first, width.ilog2().into())
        }
        SystemValue::Lane => builder.op(Op::LaneIndex, &[]),
        SystemValue::EqMask | SystemValue::GeMask | SystemValue::GtMask | SystemValue::LeMask | SystemValue::LtMask => {
            lane_mask(builder, value, at as u32, width)
        }
        SystemValue::FragCoord if at < 2 => {
            let (corner, half) =
                (builder.convert(Op::SToF, position.global[at], Scalar::F32), builder.float(Type::F32, 0.5));
            builder.op(Op::FAdd, &[corner, half])
        }
        SystemValue::FragCoord => builder.float(Type::F32, if at == 2 { 0.0 } else { 1.0 }),
        SystemValue::SampleMaskIn => builder.int(Type::I32, (1 << position.samples) - 1),
        SystemValue::SampleMask | SystemValue::Colour | SystemValue::Helper => return None,
    })
}

/// One word of a mask with a bit for each lane.
fn lane_mask(builder: &mut Builder, value: SystemValue, word: u32, width: u32) -> Value {
    if 32 * word >= width {
        return builder.int(Type::I32, 0);
    }
    let scalar = if width > 32 { Scalar::I64 } else { Scalar::I32 };
    let (pattern, is_inverted) = match value {
        SystemValue::EqMask => (1, false),
        SystemValue::GeMask | SystemValue::LtMask => (-1, value == SystemValue::LtMask),
        _ => (-2, value == SystemValue::LeMask),
    };
    let (pattern, lane) = (builder.int(scalar, pattern), builder.op(Op::LaneIndex, &[]));
    let lane = builder.resize(lane, scalar, false);
    let bits = builder.op(Op::Shl, &[pattern, lane]);
    let bits = builder.op_int(Op::Xor, bits, -i64::from(is_inverted));
    let bits = builder.op_int(Op::And, bits, (u64::MAX >> (64 - width)) as i64);
    let bits = builder.op_int(Op::LShr, bits, (32 * word).into());
    builder.resize(bits, Scalar::I32, false)
}
