//! The extended instruction set GLSL.std.450.

use std::f64::consts::PI;

use abreast_ir::{Flags, Function, Linkage, Op, Param, Scalar, Signature, Value};
use spirv::GlslStd450Op as Glsl;

use super::emit::Emitter;
use super::{Operation, Translator};
use crate::binary::Operands;
use crate::{Result, invalid, unsupported};

/// A function of the ISPC standard library on varying floats, which the module calls and does not define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MathRoutine {
    pub name: &'static str,
    pub arity: usize,
}

impl MathRoutine {
    /// The name of its declaration in the module.
    pub fn symbol(self) -> String {
        format!("shader_{}", self.name)
    }
}

/// By products and a root, whose few roundings are well within what Vulkan allows `pow`.
fn power(emit: &Emitter, base: Value, halves: i32) -> Value {
    let root = (halves % 2 != 0).then(|| emit.op(Op::Sqrt, &[base]));
    let factors = std::iter::repeat_n(base, halves.unsigned_abs() as usize / 2).chain(root);
    let product =
        factors.reduce(|a, b| emit.op_with(Op::FMul, Flags::NONE, &[a, b])).expect("the exponent is not zero");
    if halves < 0 { emit.fdiv(emit.float_like(base, 1.0), product) } else { product }
}

fn routine(op: Glsl) -> Option<MathRoutine> {
    let (name, arity) = match op {
        Glsl::Sin => ("sin", 1),
        Glsl::Cos => ("cos", 1),
        Glsl::Tan => ("tan", 1),
        Glsl::Asin => ("asin", 1),
        Glsl::Acos => ("acos", 1),
        Glsl::Atan => ("atan", 1),
        Glsl::Sinh => ("sinh", 1),
        Glsl::Cosh => ("cosh", 1),
        Glsl::Tanh => ("tanh", 1),
        Glsl::Asinh => ("asinh", 1),
        Glsl::Acosh => ("acosh", 1),
        Glsl::Atanh => ("atanh", 1),
        Glsl::Exp => ("exp", 1),
        Glsl::Log => ("log", 1),
        Glsl::Exp2 => ("exp2", 1),
        Glsl::Log2 => ("log2", 1),
        Glsl::Atan2 => ("atan2", 2),
        Glsl::Pow => ("pow", 2),
        _ => return None,
    };
    Some(MathRoutine { name, arity })
}

fn unary(op: Glsl) -> Option<fn(&Emitter, Value) -> Value> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => |emit, x| emit.op(Op::RoundEven, &[x]),
        Glsl::Trunc => |emit, x| emit.op(Op::FTrunc, &[x]),
        Glsl::Floor => |emit, x| emit.op(Op::Floor, &[x]),
        Glsl::Ceil => |emit, x| emit.op(Op::Ceil, &[x]),
        Glsl::Fract => |emit, x| emit.op_with(Op::FSub, Flags::NONE, &[x, emit.op(Op::Floor, &[x])]),
        Glsl::FAbs => |emit, x| emit.op(Op::FAbs, &[x]),
        Glsl::SAbs => |emit, x| emit.op(Op::Abs, &[x]),
        Glsl::FSign => |emit, x| {
            emit.select(emit.op_float(Op::FEq, x, 0.0), x, emit.op(Op::CopySign, &[emit.float_like(x, 1.0), x]))
        },
        Glsl::SSign => |emit, x| emit.op_int(Op::SMin, emit.op_int(Op::SMax, x, -1), 1),
        Glsl::Radians => |emit, x| emit.op_float(Op::FMul, x, PI / 180.0),
        Glsl::Degrees => |emit, x| emit.op_float(Op::FMul, x, 180.0 / PI),
        Glsl::Sqrt => |emit, x| emit.op(Op::Sqrt, &[x]),
        Glsl::InverseSqrt => |emit, x| emit.fdiv(emit.float_like(x, 1.0), emit.op(Op::Sqrt, &[x])),
        Glsl::FindILsb => {
            |emit, x| emit.select(emit.op_int(Op::Eq, x, 0), emit.int_like(x, -1), emit.op(Op::TrailingZeros, &[x]))
        }
        Glsl::FindUMsb => highest_bit,
        Glsl::FindSMsb => |emit, x| highest_bit(emit, emit.select(emit.op_int(Op::SLt, x, 0), emit.not(x), x)),
        _ => return None,
    })
}

fn binary(op: Glsl) -> Option<fn(&Emitter, Value, Value) -> Value> {
    Some(match op {
        // If one is NaN these give the first, as GLSL's definitions do.
        Glsl::FMin => |emit, x, y| emit.op(Op::FMin, &[y, x]),
        Glsl::FMax => |emit, x, y| emit.op(Op::FMax, &[y, x]),
        Glsl::NMin => |emit, x, y| ignoring_nan(emit, Op::FMin, x, y),
        Glsl::NMax => |emit, x, y| ignoring_nan(emit, Op::FMax, x, y),
        Glsl::UMin => |emit, x, y| emit.op(Op::UMin, &[x, y]),
        Glsl::UMax => |emit, x, y| emit.op(Op::UMax, &[x, y]),
        Glsl::SMin => |emit, x, y| emit.op(Op::SMin, &[x, y]),
        Glsl::SMax => |emit, x, y| emit.op(Op::SMax, &[x, y]),
        Glsl::Step => {
            |emit, edge, x| emit.select(emit.op(Op::FLt, &[x, edge]), emit.float_like(x, 0.0), emit.float_like(x, 1.0))
        }
        Glsl::Ldexp => |emit, x, exponent| emit.op(Op::Ldexp, &[x, emit.saturate_to_i32(exponent)]),
        _ => return None,
    })
}

fn ternary(op: Glsl) -> Option<fn(&Emitter, [Value; 3]) -> Value> {
    Some(match op {
        // NaN gives the lower bound, as on GPUs.
        Glsl::FClamp => |emit, [x, least, most]| emit.op(Op::FMin, &[emit.op(Op::FMax, &[x, least]), most]),
        Glsl::NClamp => {
            |emit, [x, least, most]| ignoring_nan(emit, Op::FMin, ignoring_nan(emit, Op::FMax, x, least), most)
        }
        Glsl::UClamp => |emit, [x, least, most]| emit.op(Op::UMin, &[emit.op(Op::UMax, &[x, least]), most]),
        Glsl::SClamp => |emit, [x, least, most]| emit.op(Op::SMin, &[emit.op(Op::SMax, &[x, least]), most]),
        Glsl::FMix => |emit, [x, y, a]| mix(emit, x, y, a),
        Glsl::Fma => |emit, args| emit.op(Op::MulAdd, &args),
        Glsl::SmoothStep => |emit, [low, high, x]| {
            let t = emit.fclamp(emit.fdiv(emit.fsub(x, low), emit.fsub(high, low)), 0.0, 1.0);
            emit.fmul(emit.fmul(t, t), emit.fsub(emit.float_like(t, 3.0), emit.op_float(Op::FMul, t, 2.0)))
        },
        _ => return None,
    })
}

impl Translator<'_> {
    /// The name of the set that an `OpExtInst` is from.
    pub(super) fn instruction_set(&self, operands: Operands) -> &str {
        operands.get(2).and_then(|set| self.index.strings.get(&set)).map_or("", String::as_str)
    }

    pub(super) fn extended(&mut self, Operation { ty, operands, .. }: Operation) -> Result<Vec<Value>> {
        let set =
            self.index.strings.get(&operands.word(0)?).ok_or_else(|| invalid("the instruction set is not imported"))?;
        if set != "GLSL.std.450" {
            return Err(unsupported(format!("the extended instruction set `{set}`")));
        }
        let (emit, op, operands) = (self.emit, operands.choice(1, Glsl::from_u32)?, operands.skip(2));
        match op {
            _ if let Some(apply) = unary(op) => {
                let to = ty.component()?;
                self.map(
                    operands,
                    |[x]| if to.is_int() { emit.resize(apply(emit, x), to, true) } else { apply(emit, x) },
                )
            }
            _ if let Some(apply) = binary(op) => self.map(operands, |[x, y]| apply(emit, x, y)),
            _ if let Some(apply) = ternary(op) => self.map(operands, |args| apply(emit, args)),
            Glsl::Pow if let Some(halves) = self.small_exponents(operands)? => {
                let bases = self.scalars(operands.word(0)?)?;
                Ok(bases.iter().zip(halves).map(|(&base, halves)| power(emit, base, halves)).collect())
            }
            _ if let Some(routine) = routine(op) => self.call_routine(routine, operands),
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                let split = if matches!(op, Glsl::Modf | Glsl::ModfStruct) { split_whole } else { split_exponent };
                let (first, second): (Vec<_>, Vec<_>) =
                    self.scalars(operands.word(0)?)?.iter().map(|&x| split(emit, x)).unzip();
                let fit =
                    |to: Scalar| second.iter().map(move |&it| if to.is_int() { emit.resize(it, to, true) } else { it });
                if matches!(op, Glsl::ModfStruct | Glsl::FrexpStruct) {
                    return Ok(first.into_iter().chain(fit(ty.part(1)?.component()?)).collect());
                }
                let pointer = self.pointer(operands.word(1)?)?;
                self.store(&pointer, &fit(pointer.ty.component()?).collect::<Vec<_>>())?;
                Ok(first)
            }
            _ if let Some(scalars) = self.geometry(op, operands)? => Ok(scalars),
            _ => self.packing(op, operands)?.ok_or_else(|| unsupported(format!("`{op:?}`"))),
        }
    }

    /// Twice each exponent of a `pow` of floats, if those are all small whole numbers.
    fn small_exponents(&mut self, operands: Operands) -> Result<Option<Vec<i32>>> {
        let emit = self.emit;
        let halves = |&exponent: &Value| {
            let twice =
                2.0 * f32::from_bits(emit.as_bits(exponent).filter(|_| emit.scalar(exponent) == Scalar::F32)? as u32);
            (twice.fract() == 0.0 && (1.0..=10.0).contains(&twice.abs())).then_some(twice as i32)
        };
        Ok(self.scalars(operands.word(1)?)?.iter().map(halves).collect())
    }

    /// Halves are computed as floats. The set has none of these routines for doubles.
    fn call_routine(&mut self, routine: MathRoutine, operands: Operands) -> Result<Vec<Value>> {
        let float = Param::varying(Scalar::F32);
        let signature = Signature {
            params: vec![float; routine.arity],
            results: vec![float],
            takes_mask: true,
            ..Signature::default()
        };
        let callee = {
            let unit = &mut *self.unit();
            unit.module.find_function(&routine.symbol()).unwrap_or_else(|| {
                unit.routines.push(routine);
                unit.module.functions.push(Function::new(routine.symbol(), signature.clone(), Linkage::External))
            })
        };
        let emit = self.emit;
        let call = |args: &[Value]| {
            let widen =
                |&arg| if emit.scalar(arg) == Scalar::F16 { emit.convert(Op::FConvert, arg, Scalar::F32) } else { arg };
            let floats: Vec<Value> = args.iter().map(|arg| emit.expect(widen(arg), Scalar::F32)).collect();
            let result = emit.build().call(callee, &signature, &floats)[0];
            // Far from zero the short routines mean nothing, but shaders that hash with them count on the range.
            let result = if matches!(routine.name, "sin" | "cos") { emit.fclamp(result, -1.0, 1.0) } else { result };
            emit.convert(Op::FConvert, result, emit.scalar(args[0]))
        };
        if routine.arity == 1 {
            self.map(operands, |[x]| call(&[x]))
        } else {
            self.map(operands, |[x, y]| call(&[x, y]))
        }
    }
}

fn mix(emit: &Emitter, x: Value, y: Value, weight: Value) -> Value {
    emit.fadd(emit.fmul(x, emit.fsub(emit.float_like(weight, 1.0), weight)), emit.fmul(y, weight))
}

/// -1 if no bit is set.
pub fn highest_bit(emit: &Emitter, x: Value) -> Value {
    emit.op(Op::Sub, &[emit.int_like(x, i64::from(emit.scalar(x).bits()) - 1), emit.op(Op::LeadingZeros, &[x])])
}

pub fn ignoring_nan(emit: &Emitter, op: Op, x: Value, y: Value) -> Value {
    emit.select(emit.op(Op::FNe, &[y, y]), x, emit.op(op, &[x, y]))
}

/// The fraction and the whole part, both with the sign of `x`.
fn split_whole(emit: &Emitter, x: Value) -> (Value, Value) {
    let whole = emit.op(Op::FTrunc, &[x]);
    let fraction = emit.select(
        emit.op(Op::FEq, &[x, whole]),
        emit.float_like(x, 0.0),
        emit.op_with(Op::FSub, Flags::NONE, &[x, whole]),
    );
    (emit.op(Op::CopySign, &[fraction, x]), whole)
}

/// A significand from 1/2 up to 1, and the power of two that scales it to `x`.
fn split_exponent(emit: &Emitter, x: Value) -> (Value, Value) {
    let scalar = emit.scalar(x);
    let (fraction_bits, bias): (i32, i32) = match scalar {
        Scalar::F16 => (10, 15),
        Scalar::F32 => (23, 127),
        _ => (52, 1023),
    };
    let is_subnormal = emit.op_float(Op::FLt, emit.op(Op::FAbs, &[x]), 2f64.powi(1 - bias));
    let normal = emit.select(is_subnormal, emit.op_float(Op::FMul, x, 2f64.powi(fraction_bits)), x);
    let field = emit.op_int(Op::LShr, emit.to_bits(emit.op(Op::FAbs, &[normal])), fraction_bits.into());
    let offset = emit.select(is_subnormal, emit.i32((bias - 1 + fraction_bits).into()), emit.i32((bias - 1).into()));
    let exponent = emit.op(Op::Sub, &[emit.resize(field, Scalar::I32, false), offset]);
    let kept = emit.op_int(Op::And, emit.to_bits(normal), (scalar.sign_bit() | ((1 << fraction_bits) - 1)) as i64);
    let significand = emit.convert(Op::Bitcast, emit.op_int(Op::Or, kept, scalar.encode_float(0.5) as i64), scalar);
    let is_zero = emit.op_float(Op::FEq, x, 0.0);
    (emit.select(is_zero, x, significand), emit.select(is_zero, emit.i32(0), exponent))
}
