//! Sampling an image at normalised coordinates.

use abreast_ir::{Op as Ir, Scalar, Value};
use spirv::{Dim, Op};

use super::arithmetic::signed_modulo;
use super::extended::mix;
use super::image::{Extras, Image, Level};
use super::{Operation, Translator};
use crate::{Filter, Result, Sampler, Wrap, invalid, unsupported};

/// Coordinates are kept where a float still holds whole numbers, so that they convert without overflow.
const FARTHEST_TEXEL: f64 = 16_777_216.0;

struct Lookup<'a> {
    image: &'a Image,
    sampler: Sampler,
    coordinate: &'a [Value],
    extras: Extras,
}

/// The texels that take part along one axis: one, or two with the weight of the second.
struct Taps {
    positions: Vec<Value>,
    weight: Option<Value>,
}

impl Translator<'_> {
    pub(super) fn sample(&self, Operation { op, operands, .. }: Operation) -> Result<Vec<Value>> {
        let (emit, [handle, coordinate]) = (self.emit, operands.first()?);
        let (image, coordinate) = (&*self.image_of(handle)?, &*self.scalars(coordinate)?);
        if image.ty.dim == Dim::DimCube {
            return Err(unsupported("sampling a cube image"));
        }
        if coordinate.len() < image.axes + usize::from(image.ty.arrayed) {
            return Err(invalid("too few coordinates"));
        }
        let extras = self.extras(operands.skip(if op == Op::ImageGather { 3 } else { 2 }))?;
        let mut lookup = Lookup { image, sampler: self.handle_of(handle)?.sampler, coordinate, extras };
        if op == Op::ImageGather {
            lookup.sampler.filter = Filter::Linear;
            return self.gather(&lookup, self.constant(operands.word(2)?)?);
        }
        if image.format.is_integer() {
            lookup.sampler.filter = Filter::Nearest;
        }
        if image.levels == 1 {
            return Ok(self.sample_level(&lookup, None));
        }
        let level =
            lookup.extras.level.ok_or_else(|| unsupported("for an image of several levels, an implicit level"))?;
        let level = emit.fclamp(level, 0.0, (image.levels - 1).into());
        let whole = |round, level| Some(emit.convert(Ir::FToS, emit.op(round, &[level]), Scalar::I32));
        if lookup.sampler.filter == Filter::Nearest {
            return Ok(self.sample_level(&lookup, whole(Ir::Ceil, emit.op_float(Ir::FSub, level, 0.5))));
        }
        let (lower, weight) =
            (self.sample_level(&lookup, whole(Ir::Floor, level)), emit.fsub(level, emit.op(Ir::Floor, &[level])));
        Ok(emit.when(emit.op_float(Ir::FNe, weight, 0.0), &lower, || {
            self.blend(&lower, &self.sample_level(&lookup, whole(Ir::Ceil, level)), weight)
        }))
    }

    fn gather(&self, lookup: &Lookup, component: u64) -> Result<Vec<Value>> {
        if lookup.image.axes != 2 || component > 3 {
            return Err(invalid("only one of four components of a 2D image can be gathered"));
        }
        let level = self.level(lookup.image, None);
        let taps = self.taps(lookup, &level);
        let corner = |corner: [usize; 3]| {
            let position: Vec<Value> = taps.iter().zip(corner).map(|(taps, tap)| taps.positions[tap]).collect();
            self.tap(lookup, &level, &position)[component as usize]
        };
        Ok([[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]].map(corner).to_vec())
    }

    fn sample_level(&self, lookup: &Lookup, number: Option<Value>) -> Vec<Value> {
        let level = self.level(lookup.image, number);
        self.filter(lookup, &level, &self.taps(lookup, &level), &[])
    }

    /// Blends along the axes of `taps`, which follow those for which a `position` is chosen.
    fn filter(&self, lookup: &Lookup, level: &Level, taps: &[Taps], position: &[Value]) -> Vec<Value> {
        let [Taps { positions, weight }, later @ ..] = taps else { return self.tap(lookup, level, position) };
        let at = |tap: usize| self.filter(lookup, level, later, &[position, &[positions[tap]]].concat());
        weight.map_or_else(|| at(0), |weight| self.blend(&at(0), &at(1), weight))
    }

    fn blend(&self, first: &[Value], second: &[Value], weight: Value) -> Vec<Value> {
        first.iter().zip(second).map(|(&a, &b)| if a == b { a } else { mix(self.emit, a, b, weight) }).collect()
    }

    fn tap(&self, lookup: &Lookup, level: &Level, position: &[Value]) -> Vec<Value> {
        let emit = self.emit;
        // Wrapping keeps a position inside, unless the image has no texels at all.
        let is_inside = |(&at, &side)| match lookup.sampler.wrap {
            Wrap::Border => emit.op(Ir::ULt, &[at, side]),
            _ => self.is_below(emit.i32(0), side),
        };
        let in_bounds = emit.reduce(Ir::And, position.iter().zip(&level.sides).map(is_inside));
        self.texel(lookup.image, self.texel_index(level, position), in_bounds)
    }

    fn taps(&self, lookup: &Lookup, level: &Level) -> Vec<Taps> {
        let emit = self.emit;
        let along = |(axis, (&coordinate, &side)): (usize, (&Value, &Value))| {
            let to_int =
                |whole| emit.convert(Ir::FToS, emit.fclamp(whole, -FARTHEST_TEXEL, FARTHEST_TEXEL), Scalar::I32);
            if axis >= lookup.image.axes {
                return Taps {
                    positions: vec![self.wrap(Wrap::Clamp, to_int(emit.op(Ir::RoundEven, &[coordinate])), side)],
                    weight: None,
                };
            }
            let is_linear = lookup.sampler.filter == Filter::Linear;
            let scaled = emit.fmul(coordinate, emit.convert(Ir::SToF, side, Scalar::F32));
            let scaled = if is_linear { emit.op_float(Ir::FSub, scaled, 0.5) } else { scaled };
            let whole = emit.op(Ir::Floor, &[scaled]);
            let first = self.offset_by(&lookup.extras, axis, to_int(whole));
            let positions = (0..=i64::from(is_linear))
                .map(|tap| self.wrap(lookup.sampler.wrap, emit.op_int(Ir::Add, first, tap), side));
            Taps { positions: positions.collect(), weight: is_linear.then(|| emit.fsub(scaled, whole)) }
        };
        lookup.coordinate.iter().zip(&level.sides).enumerate().map(along).collect()
    }

    fn wrap(&self, wrap: Wrap, position: Value, side: Value) -> Value {
        let emit = self.emit;
        let modulo = |period| signed_modulo(emit, position, period);
        match wrap {
            Wrap::Border => position,
            Wrap::Clamp => emit.op(Ir::SMin, &[emit.op_int(Ir::SMax, position, 0), emit.op_int(Ir::Sub, side, 1)]),
            Wrap::Repeat => modulo(side),
            Wrap::Mirror => {
                let period = emit.op_int(Ir::Shl, side, 1);
                let forward = modulo(period);
                let folded =
                    emit.op(Ir::SMin, &[forward, emit.op(Ir::Sub, &[emit.op_int(Ir::Sub, period, 1), forward])]);
                emit.op(Ir::UMin, &[folded, emit.op_int(Ir::Sub, side, 1)])
            }
        }
    }
}
