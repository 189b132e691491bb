//! Conversions of `float16`.
//!
//! Where there is no instruction, LLVM would call a helper for each lane, which only recent C runtimes have.

use abreast_target::{Feature, Target};
use inkwell::values::InstructionOpcode as Opcode;
use inkwell::{FloatPredicate, IntPredicate};

use crate::builder::{Builder, Type, Value, element_bits, int, shaped_like};

/// A `float` has this many more bits of fraction.
const EXTRA_FRACTION: i64 = 13;
/// One step of a `float`'s exponent.
const EXPONENT_STEP: i64 = 1 << 23;
/// The difference between the biases of the two exponents.
const REBIAS: i64 = (127 - 15) * EXPONENT_STEP;
/// The bits of 2^-14, the least normal `float16`, as a `float`.
const LEAST_NORMAL: i64 = REBIAS + EXPONENT_STEP;
/// The bits of 2^16, which overflows.
const TOO_LARGE: i64 = REBIAS + 31 * EXPONENT_STEP;
const INFINITY: i64 = 0xff * EXPONENT_STEP;
/// The bits of 0.5, to which adding a small number leaves a subnormal `float16` in the low bits.
const SUBNORMAL_ROUNDER: i64 = 126 * EXPONENT_STEP;

pub struct HalfConverter<'a, 'c> {
    pub builder: &'a Builder<'c, 'a>,
    pub target: &'a Target,
}

impl<'c> HalfConverter<'_, 'c> {
    /// Converts between floats, from or to integers by `opcode`, with `float16` at one end.
    pub fn convert(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        let builder = self.builder;
        if self.target.has(Feature::HalfArithmetic) || self.target.has(Feature::Neon) {
            return builder.cast(opcode, value, to);
        }
        match opcode {
            Opcode::FPExt | Opcode::FPToSI | Opcode::FPToUI => builder.cast(opcode, self.widen(value), to),
            Opcode::FPTrunc if element_bits(value.get_type()) == Some(64) => self.narrow(self.round_to_odd(value), to),
            _ => self.narrow(builder.cast(opcode, value, self.floats(to)), to),
        }
    }

    fn widen(&self, half: Value<'c>) -> Value<'c> {
        let builder = self.builder;
        if self.target.has(Feature::HalfConversion) {
            return builder.cast(Opcode::FPExt, half, self.floats(half.get_type()));
        }
        let bits = builder.resize(Opcode::ZExt, self.bits(half), 32);
        let magnitude = self.with(Opcode::Shl, self.with(Opcode::And, bits, 0x7fff), EXTRA_FRACTION);
        let normal = self.with(Opcode::Add, magnitude, REBIAS);
        let special = self.with(Opcode::Or, magnitude, INFINITY);
        let subnormal = self.as_floats(Opcode::FSub, self.with(Opcode::Add, magnitude, LEAST_NORMAL), LEAST_NORMAL);
        let result = builder.select(self.is_below(normal, TOO_LARGE), normal, special);
        let result = builder.select(self.is_below(normal, LEAST_NORMAL), subnormal, result);
        let sign = self.with(Opcode::Shl, self.with(Opcode::And, bits, 0x8000), 16);
        builder.bitcast(builder.binary(Opcode::Or, result, sign), self.floats(half.get_type()))
    }

    fn narrow(&self, float: Value<'c>, to: Type<'c>) -> Value<'c> {
        let builder = self.builder;
        if self.target.has(Feature::HalfConversion) {
            return builder.cast(Opcode::FPTrunc, float, to);
        }
        let bits = self.bits(float);
        let magnitude = self.with(Opcode::And, bits, 0x7fff_ffff);
        let is_odd = self.with(Opcode::And, self.with(Opcode::LShr, magnitude, EXTRA_FRACTION), 1);
        let rounded = builder.binary(Opcode::Add, self.with(Opcode::Add, magnitude, 0xfff - REBIAS), is_odd);
        let normal = self.with(Opcode::LShr, rounded, EXTRA_FRACTION);
        let subnormal =
            self.with(Opcode::Sub, self.as_floats(Opcode::FAdd, magnitude, SUBNORMAL_ROUNDER), SUBNORMAL_ROUNDER);
        let [infinity, not_a_number] = [0x7c00, 0x7e00].map(|special| int(bits.get_type(), special));
        let special = builder.select(self.is_below(magnitude, INFINITY + 1), infinity, not_a_number);
        let result = builder.select(self.is_below(magnitude, TOO_LARGE), normal, special);
        let result = builder.select(self.is_below(magnitude, LEAST_NORMAL), subnormal, result);
        let sign = self.with(Opcode::And, self.with(Opcode::LShr, bits, 16), 0x8000);
        builder.bitcast(builder.resize(Opcode::Trunc, builder.binary(Opcode::Or, result, sign), 16), to)
    }

    /// Narrows a `double` so that rounding the result again gives what rounding once would.
    fn round_to_odd(&self, double: Value<'c>) -> Value<'c> {
        let builder = self.builder;
        let nearest = builder.cast(Opcode::FPTrunc, double, self.floats(double.get_type()));
        let back = builder.cast(Opcode::FPExt, nearest, double.get_type());
        let [back, exact] = [back, double].map(|value| builder.intrinsic("llvm.fabs", &[value]));
        let flag = |predicate| builder.resize(Opcode::ZExt, builder.compare_floats(predicate, back, exact), 32);
        let toward_zero = builder.binary(Opcode::Sub, self.bits(nearest), flag(FloatPredicate::OGT));
        builder.bitcast(builder.binary(Opcode::Or, toward_zero, flag(FloatPredicate::ONE)), nearest.get_type())
    }

    fn floats(&self, like: Type<'c>) -> Type<'c> {
        shaped_like(self.builder.context.f32_type().into(), like)
    }

    fn bits(&self, float: Value<'c>) -> Value<'c> {
        let integer = self.builder.int_type(element_bits(float.get_type()).expect("a float"));
        self.builder.bitcast(float, shaped_like(integer, float.get_type()))
    }

    fn with(&self, opcode: Opcode, bits: Value<'c>, constant: i64) -> Value<'c> {
        self.builder.binary(opcode, bits, int(bits.get_type(), constant))
    }

    /// The bits of the result of an operation on the floats with these bits.
    fn as_floats(&self, opcode: Opcode, bits: Value<'c>, constant: i64) -> Value<'c> {
        let [a, b] =
            [bits, int(bits.get_type(), constant)].map(|it| self.builder.bitcast(it, self.floats(it.get_type())));
        self.bits(self.builder.binary(opcode, a, b))
    }

    fn is_below(&self, bits: Value<'c>, limit: i64) -> Value<'c> {
        self.builder.compare(IntPredicate::SLT, bits, int(bits.get_type(), limit))
    }
}
