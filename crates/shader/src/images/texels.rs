//! The levels of an image, and its texels by whole coordinates.

use abreast_interface::shader::{Border, Encoding, Format, ImageType};
use abreast_ir::shader::ShaderOp;
use abreast_ir::{Builder, InstKind, MemType, Member, Mode, Op, Scalar, Type, Value, Values};

use super::library::call;
use super::{Texel, any_format};
use crate::edit::guarded;

pub struct Image<'a> {
    pub ty: ImageType,
    pub format: Format,
    /// The code of the format, if that is read from the descriptor in place of `format`.
    pub dynamic_format: Option<Value>,
    pub levels: Value,
    /// The number of a `Channel` for each component.
    pub swizzle: [Value; 4],
    /// In each texel of an array of multisampled images.
    pub samples: u32,
    /// The resource and its element.
    pub descriptor: &'a [Value],
    /// Of the first level, with the layers last.
    pub sides: Values,
}

pub struct Level {
    /// How many texels the earlier levels have.
    start: Option<Value>,
    pub sides: Values,
}

pub fn is_below(builder: &mut Builder, index: Value, count: Value) -> Value {
    builder.value(InstKind::Shader(ShaderOp::InBounds), &[index, count], Type::BOOL)
}

impl Level {
    /// `tests` say whether the position is in the level.
    pub fn texel(&self, builder: &mut Builder, position: &[Value], tests: Values) -> Texel {
        let (&last, inner) = position.split_last().expect("an image has a dimension");
        let index = inner.iter().zip(&self.sides).rfold(last, |outer, (&at, &side)| {
            let row = builder.op(Op::Mul, &[outer, side]);
            builder.op(Op::Add, &[row, at])
        });
        let index = self.start.map_or(index, |start| builder.op(Op::Add, &[start, index]));
        let in_bounds = tests[1..].iter().fold(tests[0], |all, &test| builder.op(Op::And, &[all, test]));
        Texel { index: builder.resize(index, Scalar::I64, false), in_bounds }
    }
}

impl Image<'_> {
    pub fn may_have_levels(&self, builder: &Builder) -> bool {
        builder.function.as_bits(self.levels) != Some(1)
    }

    pub fn encoding(&self, builder: &mut Builder) -> Value {
        match self.dynamic_format {
            Some(code) => call(builder, "encoding_of", &[code], &[]),
            None => builder.int(Type::I32, self.format.encoding as i64),
        }
    }

    pub fn first_level(&self) -> Level {
        Level { start: None, sides: self.sides.clone() }
    }

    pub fn level(&self, builder: &mut Builder, number: Value) -> Level {
        if builder.function.as_bits(number) == Some(0) {
            return self.first_level();
        }
        let (one, axes) = (builder.int(Type::I32, 1), self.ty.axes as u32);
        let [width, height, depth] = [0, 1, 2].map(|axis| self.sides.get(axis).copied().unwrap_or(one));
        let start = self
            .may_have_levels(builder)
            .then(|| call(builder, "level_start", &[width, height, depth, number, self.levels], &[axes]));
        let side = |(axis, &side): (u32, _)| {
            call(builder, "level_side", &[side, number, self.levels], &[(axis < axes).into()])
        };
        Level { start, sides: (0..).zip(&self.sides).map(side).collect() }
    }

    /// How many elements an array of images has, given the side that counts their faces or samples too.
    pub fn layers(&self, builder: &mut Builder, side: Value) -> Value {
        builder.op_int(Op::UDiv, side, if self.ty.is_cube { 6 } else { self.samples.into() })
    }

    pub fn size(&self, builder: &mut Builder, level: Value) -> Values {
        let mut sides = self.level(builder, level).sides;
        let layers = sides.drain(self.ty.axes..).find(|_| self.ty.is_arrayed);
        sides.extend(layers.map(|side| self.layers(builder, side)));
        sides
    }

    /// `place` is a level, three coordinates and a sample.
    pub fn locate(&self, builder: &mut Builder, place: &[Value]) -> Texel {
        let (level, sample) = (self.level(builder, place[0]), place[4]);
        let (mut position, mut tests) = (Values::from_slice(&place[1..=self.sides.len()]), Values::new());
        if self.ty.is_multisampled && self.ty.is_arrayed {
            let (layers, samples) = (self.layers(builder, level.sides[2]), builder.int(Type::I32, self.samples.into()));
            tests.extend([is_below(builder, position[2], layers), is_below(builder, sample, samples)]);
            let first = builder.op(Op::Mul, &[position[2], samples]);
            position[2] = builder.op(Op::Add, &[first, sample]);
        } else if self.ty.is_multisampled {
            position[2] = sample;
        }
        tests.extend(position.iter().zip(&level.sides).map(|(&at, &side)| is_below(builder, at, side)));
        level.texel(builder, &position, tests)
    }

    pub fn address(&self, builder: &mut Builder) -> Value {
        builder.value(InstKind::Shader(ShaderOp::Address), self.descriptor, Type::PTR)
    }

    /// The types of the words that hold a texel.
    fn words(&self) -> Vec<Type> {
        let bits = self.format.texel_bytes() * 8;
        let word = if self.format.channels[0] == 64 { 64 } else { bits.min(32) };
        vec![Scalar::int_of_bits(word).expect("texels have the sizes of integers").into(); (bits / word) as usize]
    }

    /// For each channel: the word that holds it, and the constants of `decode` and `encode`.
    fn fields(&self) -> impl Iterator<Item = (usize, [u32; 3])> {
        let mut end = 0;
        self.format.channels.iter().enumerate().map(move |(channel, &bits)| {
            let encoding = if (self.format.encoding, channel) == (Encoding::Srgb, 3) {
                Encoding::Unorm
            } else {
                self.format.encoding
            };
            end += bits;
            (((end - bits) / 32) as usize, [(end - bits) % 32, bits, encoding as u32])
        })
    }

    fn word_derefs(&self, builder: &mut Builder, index: Value) -> Values {
        let (words, bytes) = (self.words(), u64::from(self.format.texel_bytes()));
        let members =
            (0..).zip(&words).map(|(at, &word)| Member { offset: 4 * at, ty: MemType::value(word) }).collect();
        let address = self.address(builder);
        let texels = builder.cast(address, Mode::Buffer, MemType::array(MemType::structure(members, bytes), 0, bytes));
        let texel = builder.element(texels, index);
        (0..words.len() as u32).map(|word| builder.member(texel, word)).collect()
    }

    /// The bits of a component as an integer of another size, or the reverse.
    fn convert(&self, builder: &mut Builder, value: Value, to: Scalar) -> Value {
        if self.ty.scalar.is_float() {
            builder.convert(Op::Bitcast, value, to)
        } else {
            builder.resize(value, to, self.format.encoding == Encoding::Signed)
        }
    }

    fn one(&self, builder: &mut Builder) -> Value {
        if self.ty.scalar.is_float() { builder.float(self.ty.scalar, 1.0) } else { builder.int(self.ty.scalar, 1) }
    }

    pub fn swizzled(&self, builder: &mut Builder, components: &[Value]) -> Values {
        let sources = [components, &[builder.int(self.ty.scalar, 0), self.one(builder)]].concat();
        let choose = |channel| match builder.function.as_bits(channel) {
            Some(channel) => sources[channel as usize],
            None => (1..).zip(&sources[1..]).fold(sources[0], |other, (number, &source)| {
                let is_chosen = builder.op_int(Op::Eq, channel, number);
                builder.select(is_chosen, source, other)
            }),
        };
        self.swizzle.into_iter().map(choose).collect()
    }

    /// Gives a texel that is out of bounds, and so has been read as zeros, the colour of a `Border`.
    pub fn paint_border(&self, builder: &mut Builder, texel: Texel, border: Value, components: &mut [Value]) {
        if builder.function.as_bits(border) == Some(Border::Transparent as u64) {
            return;
        }
        let format = self.dynamic_format.unwrap_or_else(|| builder.int(Type::I32, self.format.code().into()));
        let (one, is_outside) = (self.one(builder), builder.op(Op::Not, &[texel.in_bounds]));
        for (at, component) in (0..).zip(components) {
            let is_lit = call(builder, "is_lit_in_border", &[border, format], &[at]);
            let is_one = builder.op(Op::And, &[is_outside, is_lit]);
            *component = builder.select(is_one, one, *component);
        }
    }

    /// All four components. Those that the format lacks are 0, or 1 for alpha.
    pub fn read(&self, builder: &mut Builder, texel: Texel) -> Values {
        let scalar = self.ty.scalar;
        let one = if scalar.is_float() { scalar.encode_float(1.0) } else { 1 };
        if let Some(code) = self.dynamic_format {
            let (address, missing) =
                (self.address(builder), [0, 0, 0, one].map(|bits| builder.int(Type::I32, bits as i64)));
            return any_format::read(builder, address, code, texel, missing)
                .map(|it| self.convert(builder, it, scalar))[..]
                .into();
        }
        let words = guarded(builder, texel.in_bounds, &self.words(), |builder| {
            self.word_derefs(builder, texel.index).into_iter().map(|deref| builder.load(deref)).collect()
        });
        let mut components = [0, 0, 0, one].map(|bits| builder.int(scalar, bits as i64));
        for (component, (word, field)) in components.iter_mut().zip(self.fields()) {
            let mut bits = words[word];
            if builder.ty(bits) != Type::I64 {
                bits = builder.resize(bits, Scalar::I32, false);
                bits = call(builder, "decode", &[bits], &field);
            }
            *component = self.convert(builder, bits, scalar);
        }
        self.format.order().map(|at| components[at])[..].into()
    }

    pub fn write(&self, builder: &mut Builder, texel: Texel, components: &[Value]) -> Values {
        if let Some(code) = self.dynamic_format {
            let (address, bits) =
                (self.address(builder), [0, 1, 2, 3].map(|at| self.convert(builder, components[at], Scalar::I32)));
            any_format::write(builder, address, code, texel, bits);
            return Values::new();
        }
        let types = self.words();
        let mut words: Values = types.iter().map(|&ty| builder.int(ty, 0)).collect();
        for (at, (word, field)) in self.format.order().into_iter().zip(self.fields()) {
            let is_wide = types[word] == Type::I64;
            let bits = self.convert(builder, components[at], if is_wide { Scalar::I64 } else { Scalar::I32 });
            let bits = if is_wide { bits } else { call(builder, "encode", &[bits], &field) };
            let bits = builder.resize(bits, types[word].scalar, false);
            words[word] = builder.op(Op::Or, &[words[word], bits]);
        }
        guarded(builder, texel.in_bounds, &[], |builder| {
            self.word_derefs(builder, texel.index)
                .into_iter()
                .zip(words)
                .for_each(|(deref, word)| builder.store(deref, word));
            Values::new()
        })
    }
}
