//! Makes a fragment shader draw its own pixel.
//!
//! ```text
//! store @colour[0], %r; …    =>    store @helper, outside the image
//!                                  block { store @colour[0], %r; … }
//!                                  if inside the image { store pixels[y * width + x], covered part of @colour }
//! ```
//!
//! A helper, which is a lane outside the image or a discarded one, writes no buffer and covers no sample.

use abreast_ir::shader::{ShaderOp, SystemValue};
use abreast_ir::{
    BranchHint, Builder, Func, Function, InstKind, MemType, Mode, Module, Op, Param, Scalar, Type, Value, Values,
    rewrite,
};

use crate::edit::{add_param, body, detach_body, each_function, load_component, result_types, with_function};
use crate::variables::system_deref;

/// The parameters that describe the image being drawn.
#[derive(Clone, Copy)]
pub struct Screen {
    pixels: Value,
    pub width: Value,
    pub height: Value,
}

pub fn run(module: &mut Module, invocation: Func, samples: u32) -> Screen {
    each_function(module, guard_side_effects);
    with_function(module, invocation, |function, module| draw_afterwards(function, module, samples))
}

fn draw_afterwards(function: &mut Function, module: &mut Module, samples: u32) -> Screen {
    let pixels = add_param(function, Param::uniform(Type::PTR));
    let [width, height] = [(); 2].map(|()| add_param(function, Param::uniform(Type::I32)));
    let (screen, block, body) = (Screen { pixels, width, height }, detach_body(function), body(function));
    let mut builder = Builder::at_end(function, body);

    let [colour, sample_mask, helper] = [SystemValue::Colour, SystemValue::SampleMask, SystemValue::Helper]
        .map(|value| system_deref(&mut builder, module, value));
    let position = system_deref(&mut builder, module, SystemValue::GlobalId);
    let [x, y] = [0, 1].map(|axis| load_component(&mut builder, position, axis));
    let (in_row, in_column) = (builder.op(Op::ULt, &[x, width]), builder.op(Op::ULt, &[y, height]));
    let is_inside = builder.op(Op::And, &[in_row, in_column]);
    let is_outside = builder.op(Op::Not, &[is_inside]);
    builder.initialise(helper, is_outside);
    initialise(&mut builder, sample_mask, Scalar::I32, &[u64::MAX]);
    initialise(&mut builder, colour, Scalar::F32, &[0.0, 0.0, 0.0, 1.0].map(|it| Scalar::F32.encode_float(it)));
    builder.append(block);

    let coverage = coverage(&mut builder, sample_mask, helper, samples);
    let pixel = encode(&mut builder, colour, coverage);
    builder.open_if(is_inside, BranchHint::Likely, &[]);
    draw(&mut builder, screen, [x, y], pixel);
    builder.close();
    builder.return_values(&[]);
    screen
}

fn initialise(builder: &mut Builder, array: Value, scalar: Scalar, values: &[u64]) {
    for (index, &bits) in (0..).zip(values) {
        let (index, value) = (builder.int(Type::I32, index), builder.int(scalar, bits as i64));
        let element = builder.element(array, index);
        builder.initialise(element, value);
    }
}

/// 255 times the fraction of the samples that are covered. The others keep their zeros.
fn coverage(builder: &mut Builder, sample_mask: Value, helper: Value, samples: u32) -> Value {
    let mask = load_component(builder, sample_mask, 0);
    let mask = builder.op_int(Op::And, mask, (1 << samples) - 1);
    let count = builder.op(Op::PopCount, &[mask]);
    let count = builder.convert(Op::SToF, count, Scalar::F32);
    let (step, none) = (builder.float(Type::F32, 255.0 / f64::from(samples)), builder.float(Type::F32, 0.0));
    let (covered, is_helper) = (builder.op(Op::FMul, &[count, step]), builder.load(helper));
    builder.select(is_helper, none, covered)
}

fn encode(builder: &mut Builder, colour: Value, coverage: Value) -> Value {
    let (zero, one) = (builder.float(Type::F32, 0.0), builder.float(Type::F32, 1.0));
    (0..4).fold(builder.int(Type::I32, 0), |pixel, channel| {
        let value = load_component(builder, colour, channel);
        let value = builder.op(Op::FMax, &[value, zero]);
        let value = builder.op(Op::FMin, &[value, one]);
        let value = builder.op(Op::FMul, &[value, coverage]);
        let byte = builder.op(Op::RoundToInt, &[value]);
        let placed = builder.op_int(Op::Shl, byte, 8 * channel);
        builder.op(Op::Or, &[pixel, placed])
    })
}

fn draw(builder: &mut Builder, screen: Screen, [x, y]: [Value; 2], pixel: Value) {
    let row = builder.op(Op::Mul, &[y, screen.width]);
    let index = builder.op(Op::Add, &[row, x]);
    let index = builder.resize(index, Scalar::I64, false);
    let pixels = builder.cast(screen.pixels, Mode::Generic, MemType::array(MemType::value(Type::I32), 0, 4));
    let place = builder.element(pixels, index);
    builder.store(place, pixel);
}

fn guard_side_effects(function: &mut Function, module: &mut Module) -> bool {
    rewrite(function, |builder, inst| {
        let data = builder.function[inst].clone();
        if !matches!(data.kind, InstKind::Store(_) | InstKind::Atomic { .. } | InstKind::Shader(ShaderOp::Copy))
            || builder.deref_of(data.args[0]).mode != Mode::Buffer
        {
            return None;
        }
        let (types, helper) = (result_types(builder, inst), system_deref(builder, module, SystemValue::Helper));
        let zeros: Values = types.iter().map(|&ty| builder.int(ty, 0)).collect();
        let is_helper = builder.load(helper);
        builder.open_if(is_helper, BranchHint::Rare, &types);
        builder.yield_values(&zeros);
        builder.open_else();
        let copy = builder.inst(data.kind, &data.args, &types);
        let results = builder.function[copy].results.clone();
        builder.yield_values(&results);
        Some(builder.close())
    })
}
