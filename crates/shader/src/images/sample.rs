//! Sampling an image.

use abreast_interface::shader::{Filter, Wrap};
use abreast_ir::shader::ShaderOp;
use abreast_ir::{BranchHint, Builder, Op, Type, Value, Values};

use super::library::call;
use super::texels::{Image, Level, is_below};
use crate::edit::immediate;

/// Each is a constant, unless it is read from a descriptor.
#[derive(Clone, Copy)]
pub struct Sampler {
    pub magnify: Value,
    pub minify: Value,
    pub between_levels: Value,
    pub wraps: [Value; 3],
    pub border: Value,
    pub compare: Value,
    pub is_unnormalised: Value,
    pub bias_and_levels: [Value; 3],
}

struct Lookup<'a> {
    image: &'a Image<'a>,
    sampler: Sampler,
    filter: Filter,
    /// For each axis.
    coordinate: Values,
    offsets: &'a [Value],
    /// For a cube, that of its first face.
    layer: Option<Value>,
    face: Option<Value>,
    reference: Option<Value>,
}

/// The texels that take part along one axis: one, or two with the weight of the second.
struct Taps {
    positions: Values,
    weight: Option<Value>,
}

/// `args` are those after the sampler.
pub fn lower(builder: &mut Builder, image: &Image, sampler: Sampler, op: ShaderOp, args: &[Value]) -> Values {
    let (mut args, mut filter) = (Values::from_slice(args), sampler.magnify);
    if op != ShaderOp::Gather && (sampler.minify != filter || image.may_have_levels(builder)) {
        args[7] = call(builder, "biased_level", &[&[args[7]], &sampler.bias_and_levels[..]].concat(), &[]);
        if sampler.minify != filter {
            let zero = builder.float(Type::F32, 0.0);
            let shrinks = builder.op(Op::FLt, &[zero, args[7]]);
            filter = builder.select(shrinks, sampler.minify, filter);
        }
    }
    let args = &args[..];
    let filter = match builder.function.as_bits(filter) {
        _ if op == ShaderOp::Gather => Filter::Linear,
        _ if image.format.is_integer() => Filter::Nearest,
        Some(filter) if filter == Filter::Linear as u64 => Filter::Linear,
        Some(_) => Filter::Nearest,
        None => {
            let is_linear = builder.op_int(Op::Eq, filter, Filter::Linear as i64);
            builder.open_if(is_linear, BranchHint::None, &[Type::F32; 4]);
            let linear = with_filter(builder, image, sampler, Filter::Linear, op, args);
            builder.yield_values(&linear);
            builder.open_else();
            let nearest = with_filter(builder, image, sampler, Filter::Nearest, op, args);
            builder.yield_values(&nearest);
            return builder.close();
        }
    };
    with_filter(builder, image, sampler, filter, op, args)
}

fn with_filter(
    builder: &mut Builder,
    image: &Image,
    sampler: Sampler,
    filter: Filter,
    op: ShaderOp,
    args: &[Value],
) -> Values {
    let (direction, layer, offsets, level) = (&args[..3], args[3], &args[4..7], args[7]);
    let face = image.ty.is_cube.then(|| call(builder, "cube_face", direction, &[]));
    let along = |axis: usize| match face {
        Some(face) => call(builder, "cube_coordinate", &[&[face], direction].concat(), &[axis as u32]),
        None => direction[axis],
    };
    let coordinate = (0..image.ty.axes).map(along).collect();
    let layer = image.ty.is_arrayed.then(|| {
        let layers = image.layers(builder, image.sides[image.ty.axes]);
        let layer = call(builder, "layer", &[layer, layers], &[]);
        builder.op_int(Op::Mul, layer, if image.ty.is_cube { 6 } else { 1 })
    });
    let lookup = Lookup { image, sampler, filter, coordinate, offsets, layer, face, reference: args.get(8).copied() };
    match op {
        ShaderOp::Gather => lookup.gather(builder, immediate(builder, level) as usize),
        _ if !image.may_have_levels(builder) => lookup.in_level(builder, image.first_level()),
        _ => lookup.between_levels(builder, level),
    }
}

fn blend(builder: &mut Builder, first: &[Value], second: &[Value], weight: Value) -> Values {
    first
        .iter()
        .zip(second)
        .map(|(&a, &b)| if a == b { a } else { call(builder, "blend", &[a, b, weight], &[]) })
        .collect()
}

impl Lookup<'_> {
    fn gather(&self, builder: &mut Builder, component: usize) -> Values {
        let level = self.image.first_level();
        let taps = self.taps(builder, &level);
        let corner =
            |[x, y]: [usize; 2]| self.tap(builder, &level, &[taps[0].positions[x], taps[1].positions[y]])[component];
        [[0, 1], [1, 1], [1, 0], [0, 0]].map(corner)[..].into()
    }

    fn between_levels(&self, builder: &mut Builder, level: Value) -> Values {
        let nearest = builder.int(Type::I32, Filter::Nearest as i64);
        let filter = if self.image.format.is_integer() { nearest } else { self.sampler.between_levels };
        let number = call(builder, "first_level", &[level, self.image.levels, filter], &[]);
        let first = self.image.level(builder, number);
        let first = self.in_level(builder, first);
        if filter == nearest {
            return first;
        }
        let (weight, zero) =
            (call(builder, "level_weight", &[level, self.image.levels], &[]), builder.float(Type::F32, 0.0));
        let tests = [builder.op(Op::FNe, &[weight, zero]), builder.op(Op::Ne, &[filter, nearest])];
        let is_between = builder.op(Op::And, &tests);
        builder.open_if(is_between, BranchHint::Likely, &[Type::F32; 4]);
        let number = builder.op_int(Op::Add, number, 1);
        let second = self.image.level(builder, number);
        let second = self.in_level(builder, second);
        let blended = blend(builder, &first, &second, weight);
        builder.yield_values(&blended);
        builder.open_else();
        builder.yield_values(&first);
        builder.close()
    }

    fn in_level(&self, builder: &mut Builder, level: Level) -> Values {
        let taps = self.taps(builder, &level);
        self.filter(builder, &level, &taps, &[])
    }

    fn taps(&self, builder: &mut Builder, level: &Level) -> Vec<Taps> {
        let is_linear = self.filter == Filter::Linear;
        let wraps = match self.face {
            // A tap past an edge goes to the next face.
            Some(_) if is_linear => [builder.int(Type::I32, Wrap::Border as i64); 3],
            Some(_) => [builder.int(Type::I32, Wrap::Clamp as i64); 3],
            None => self.sampler.wraps,
        };
        let (counts_texels, one) = (builder.op_int(Op::Ne, self.sampler.is_unnormalised, 0), builder.int(Type::I32, 1));
        let along = |axis: usize| {
            let place = [self.coordinate[axis], builder.select(counts_texels, one, level.sides[axis])];
            let first = call(builder, "first_tap", &place, &[self.filter as u32]);
            let first = builder.op(Op::Add, &[self.offsets[axis], first]);
            let position = |tap| {
                let position = builder.op_int(Op::Add, first, tap);
                call(builder, "wrap", &[position, level.sides[axis], wraps[axis]], &[])
            };
            let positions = (0..=i64::from(is_linear)).map(position).collect();
            Taps { positions, weight: is_linear.then(|| call(builder, "tap_weight", &place, &[])) }
        };
        (0..self.coordinate.len()).map(along).collect()
    }

    /// Blends along the axes of `taps`, which follow those for which a `position` is chosen.
    fn filter(&self, builder: &mut Builder, level: &Level, taps: &[Taps], position: &[Value]) -> Values {
        let [Taps { positions, weight }, later @ ..] = taps else { return self.tap(builder, level, position) };
        let at = |&tap: &Value| self.filter(builder, level, later, &[position, &[tap]].concat());
        let texels: Vec<Values> = positions.iter().map(at).collect();
        weight.map_or_else(|| texels[0].clone(), |weight| blend(builder, &texels[0], &texels[1], weight))
    }

    fn tap(&self, builder: &mut Builder, level: &Level, position: &[Value]) -> Values {
        let mut position: Values = position.iter().copied().chain(self.face).collect();
        if self.face.is_some() && self.filter == Filter::Linear {
            let args = [&position[..], &[level.sides[0]]].concat();
            position = (0..3).map(|axis| call(builder, "cube_tap", &args, &[axis])).collect();
        }
        match (self.layer, self.face) {
            (Some(layer), Some(_)) => position[2] = builder.op(Op::Add, &[layer, position[2]]),
            (layer, _) => position.extend(layer),
        }
        // Wrapping keeps a position inside, unless the image has no texels at all. A host may give a cube any sides.
        let zero = builder.int(Type::I32, 0);
        let stays = |&wrap: &Value| builder.function.as_bits(wrap).is_some_and(|it| it != Wrap::Border as u64);
        let wraps = self.face.is_none() && self.sampler.wraps[..self.coordinate.len()].iter().all(stays);
        let is_inside =
            |(&at, &side)| if wraps { is_below(builder, zero, side) } else { builder.op(Op::ULt, &[at, side]) };
        let tests = position.iter().zip(&level.sides).map(is_inside).collect();
        let texel = level.texel(builder, &position, tests);
        let mut components = self.image.read(builder, texel);
        if !wraps {
            self.image.paint_border(builder, texel, self.sampler.border, &mut components);
        }
        if let Some(reference) = self.reference {
            let args = [reference, components[0], self.sampler.compare, self.image.encoding(builder)];
            components[0] = call(builder, "compare", &args, &[]);
            return components;
        }
        self.image.swizzled(builder, &components)
    }
}
