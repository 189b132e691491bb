//! Arithmetic, logic and conversions. Where SPIR-V leaves a result undefined, it is some value. A pass keeps
//! divisions from trapping.

use abreast_ir::{Op as Ir, Scalar, Value};
use spirv::Op;

use super::emit::Emitter;
use super::{Operation, Outcome, Translator};
use crate::{Result, invalid};

/// The row that an instruction applies to each component.
fn direct(op: Op) -> Option<Ir> {
    Some(match op {
        Op::IAdd => Ir::Add,
        Op::ISub => Ir::Sub,
        Op::IMul => Ir::Mul,
        Op::UDiv => Ir::UDiv,
        Op::UMod => Ir::URem,
        Op::SDiv => Ir::SDiv,
        Op::SRem => Ir::SRem,
        Op::FAdd => Ir::FAdd,
        Op::FSub => Ir::FSub,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Ir::FMul,
        Op::FDiv => Ir::FDiv,
        Op::BitwiseAnd | Op::LogicalAnd => Ir::And,
        Op::BitwiseOr | Op::LogicalOr => Ir::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Ir::Xor,
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => Ir::Eq,
        Op::INotEqual | Op::PtrNotEqual => Ir::Ne,
        Op::SLessThan => Ir::SLt,
        Op::SLessThanEqual => Ir::SLe,
        Op::ULessThan => Ir::ULt,
        Op::ULessThanEqual => Ir::ULe,
        Op::FOrdEqual => Ir::FEq,
        Op::FUnordNotEqual => Ir::FNe,
        Op::FOrdLessThan => Ir::FLt,
        Op::FOrdLessThanEqual => Ir::FLe,
        _ => return None,
    })
}

/// The other instructions that take two operands, for one component.
fn binary(op: Op) -> Option<fn(&Emitter, Value, Value) -> Value> {
    Some(match op {
        Op::SGreaterThan => |emit, a, b| emit.op(Ir::SLt, &[b, a]),
        Op::SGreaterThanEqual => |emit, a, b| emit.op(Ir::SLe, &[b, a]),
        Op::UGreaterThan => |emit, a, b| emit.op(Ir::ULt, &[b, a]),
        Op::UGreaterThanEqual => |emit, a, b| emit.op(Ir::ULe, &[b, a]),
        Op::FOrdGreaterThan => |emit, a, b| emit.op(Ir::FLt, &[b, a]),
        Op::FOrdGreaterThanEqual => |emit, a, b| emit.op(Ir::FLe, &[b, a]),
        Op::FUnordLessThan => |emit, a, b| emit.not(emit.op(Ir::FLe, &[b, a])),
        Op::FUnordLessThanEqual => |emit, a, b| emit.not(emit.op(Ir::FLt, &[b, a])),
        Op::FUnordGreaterThan => |emit, a, b| emit.not(emit.op(Ir::FLe, &[a, b])),
        Op::FUnordGreaterThanEqual => |emit, a, b| emit.not(emit.op(Ir::FLt, &[a, b])),
        Op::FOrdNotEqual => is_less_or_greater,
        Op::FUnordEqual => |emit, a, b| emit.not(is_less_or_greater(emit, a, b)),
        Op::ShiftLeftLogical => |emit, a, b| shift(emit, Ir::Shl, a, b),
        Op::ShiftRightLogical => |emit, a, b| shift(emit, Ir::LShr, a, b),
        Op::ShiftRightArithmetic => |emit, a, b| shift(emit, Ir::AShr, a, b),
        Op::SMod => signed_modulo,
        Op::FRem => |emit, a, b| float_remainder(emit, Ir::FTrunc, a, b),
        Op::FMod => |emit, a, b| float_remainder(emit, Ir::Floor, a, b),
        _ => return None,
    })
}

/// An instruction that takes one operand, for one component and the result's type.
fn unary(op: Op) -> Option<fn(&Emitter, Value, Scalar) -> Value> {
    Some(match op {
        Op::SNegate => |emit, x, _| negate(emit, x),
        Op::FNegate => |emit, x, _| emit.op(Ir::FNeg, &[x]),
        Op::Not | Op::LogicalNot => |emit, x, _| emit.not(x),
        Op::BitReverse => |emit, x, _| emit.op(Ir::BitReverse, &[x]),
        Op::BitCount => |emit, x, to| emit.resize(emit.op(Ir::PopCount, &[x]), to, false),
        Op::IsNan => |emit, x, _| emit.op(Ir::FNe, &[x, x]),
        Op::IsInf => |emit, x, _| emit.op_float(Ir::FEq, emit.op(Ir::FAbs, &[x]), f64::INFINITY),
        Op::ConvertFToU => |emit, x, to| emit.convert(Ir::FToU, x, to),
        Op::ConvertFToS => |emit, x, to| emit.convert(Ir::FToS, x, to),
        Op::ConvertSToF => |emit, x, to| emit.convert(Ir::SToF, x, to),
        Op::ConvertUToF => |emit, x, to| emit.convert(Ir::UToF, x, to),
        Op::FConvert => |emit, x, to| emit.convert(Ir::FConvert, x, to),
        Op::SConvert => |emit, x, to| emit.resize(x, to, true),
        Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => |emit, x, to| emit.resize(x, to, false),
        Op::QuantizeToF16 => |emit, x, to| {
            let rounded = emit.convert(Ir::FConvert, emit.convert(Ir::FConvert, x, Scalar::F16), to);
            let is_subnormal = emit.op_float(Ir::FLt, emit.op(Ir::FAbs, &[rounded]), 2f64.powi(-14));
            emit.select(is_subnormal, emit.op(Ir::CopySign, &[emit.float_like(x, 0.0), x]), rounded)
        },
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, operation: Operation) -> Outcome {
        let (emit, Operation { op, ty, operands }) = (self.emit, operation);
        let both = |low: &dyn Fn([Value; 2]) -> Value, high: &dyn Fn([Value; 2]) -> Value| -> Result<Vec<Value>> {
            Ok([self.map(operands, low)?, self.map(operands, high)?].concat())
        };
        let flag = |condition, like| emit.resize(condition, emit.scalar(like), false);
        Ok(Some(match op {
            _ if let Some(row) = direct(op) => self.map(operands, |args: [Value; 2]| emit.op(row, &args))?,
            _ if let Some(apply) = binary(op) => self.map(operands, |[a, b]| apply(emit, a, b))?,
            _ if let Some(apply) = unary(op) => {
                let to = ty.component()?;
                self.map(operands, |[x]| apply(emit, x, to))?
            }
            Op::Select => self.map(operands, |[condition, a, b]| emit.select(condition, a, b))?,
            Op::Any => vec![emit.reduce(Ir::Or, self.scalars(operands.word(0)?)?.iter().copied())],
            Op::All => vec![emit.reduce(Ir::And, self.scalars(operands.word(0)?)?.iter().copied())],
            Op::IAddCarry => both(&|it| emit.op(Ir::Add, &it), &|[a, b]| flag(emit.op(Ir::ULt, &[emit.not(a), b]), a))?,
            Op::ISubBorrow => both(&|it| emit.op(Ir::Sub, &it), &|[a, b]| flag(emit.op(Ir::ULt, &[a, b]), a))?,
            Op::UMulExtended => both(&|it| emit.op(Ir::Mul, &it), &|it| emit.op(Ir::UMulHigh, &it))?,
            Op::SMulExtended => both(&|it| emit.op(Ir::Mul, &it), &|it| emit.op(Ir::SMulHigh, &it))?,
            Op::BitFieldInsert => self.map(operands, |args| insert_field(emit, args))?,
            Op::BitFieldUExtract => self.map(operands, |args| extract_field(emit, args, false))?,
            Op::BitFieldSExtract => self.map(operands, |args| extract_field(emit, args, true))?,
            Op::Bitcast => regroup_bits(emit, &self.scalars(operands.word(0)?)?, ty.component()?)?,
            Op::SDot | Op::SDotAccSat => vec![self.integer_dot(operation, [true, true])?],
            Op::UDot | Op::UDotAccSat => vec![self.integer_dot(operation, [false, false])?],
            Op::SUDot | Op::SUDotAccSat => vec![self.integer_dot(operation, [true, false])?],
            _ => return Ok(None),
        }))
    }

    /// `signed` tells how the components of each vector are extended.
    fn integer_dot(&self, Operation { op, ty, operands }: Operation, signed: [bool; 2]) -> Result<Value> {
        let (emit, result) = (self.emit, ty.component()?);
        let widened = |position: usize| -> Result<Vec<Value>> {
            Ok(match self.scalars(operands.word(position)?)?[..] {
                [packed] => (0..4).map(|byte| field(emit, packed, 8 * byte, 8, signed[position])).collect(),
                ref components => components.to_vec(),
            })
        };
        let extend = |value, position: usize| emit.resize(value, result, signed[position]);
        let products =
            widened(0)?.into_iter().zip(widened(1)?).map(|(a, b)| emit.op(Ir::Mul, &[extend(a, 0), extend(b, 1)]));
        let sum = emit.reduce(Ir::Add, products);
        Ok(match op {
            Op::UDotAccSat => emit.op(Ir::UAddSat, &[sum, self.scalar(operands.word(2)?)?]),
            Op::SDotAccSat | Op::SUDotAccSat => emit.op(Ir::SAddSat, &[sum, self.scalar(operands.word(2)?)?]),
            _ => sum,
        })
    }
}

fn negate(emit: &Emitter, x: Value) -> Value {
    emit.op(Ir::Sub, &[emit.int_like(x, 0), x])
}

fn is_less_or_greater(emit: &Emitter, a: Value, b: Value) -> Value {
    emit.op(Ir::Or, &[emit.op(Ir::FLt, &[a, b]), emit.op(Ir::FLt, &[b, a])])
}

/// The count is taken modulo the size.
fn shift(emit: &Emitter, op: Ir, value: Value, count: Value) -> Value {
    let scalar = emit.scalar(value);
    emit.op(op, &[value, emit.op_int(Ir::And, emit.resize(count, scalar, false), i64::from(scalar.bits()) - 1)])
}

/// The remainder with the sign of the divisor.
fn signed_modulo(emit: &Emitter, a: Value, b: Value) -> Value {
    if emit.as_bits(b).is_some_and(|bits| bits.is_power_of_two() && bits != emit.scalar(b).sign_bit()) {
        return emit.op(Ir::And, &[a, emit.op_int(Ir::Sub, b, 1)]);
    }
    let remainder = emit.op(Ir::SRem, &[a, b]);
    let signs_differ = emit.op_int(Ir::SLt, emit.op(Ir::Xor, &[remainder, b]), 0);
    emit.select(emit.and(signs_differ, emit.op_int(Ir::Ne, remainder, 0)), emit.op(Ir::Add, &[remainder, b]), remainder)
}

fn float_remainder(emit: &Emitter, round: Ir, a: Value, b: Value) -> Value {
    emit.fsub(a, emit.fmul(b, emit.op(round, &[emit.fdiv(a, b)])))
}

/// The lowest `count` bits, in the type of `like`.
fn low_bits(emit: &Emitter, like: Value, count: Value) -> Value {
    let all = emit.int_like(like, -1);
    let is_short = emit.op_int(Ir::ULt, count, emit.scalar(like).bits().into());
    emit.select(is_short, emit.not(shift(emit, Ir::Shl, all, count)), all)
}

fn insert_field(emit: &Emitter, [base, insert, offset, count]: [Value; 4]) -> Value {
    let mask = shift(emit, Ir::Shl, low_bits(emit, base, count), offset);
    emit.op(Ir::Or, &[emit.and(base, emit.not(mask)), emit.and(shift(emit, Ir::Shl, insert, offset), mask)])
}

fn extract_field(emit: &Emitter, [base, offset, count]: [Value; 3], signed: bool) -> Value {
    let bits = emit.and(shift(emit, Ir::LShr, base, offset), low_bits(emit, base, count));
    if !signed {
        return bits;
    }
    let spare = negate(emit, count);
    shift(emit, Ir::AShr, shift(emit, Ir::Shl, bits, spare), spare)
}

/// `count` bits of a word from `offset` on, extended to the word's size.
pub fn field(emit: &Emitter, word: Value, offset: u32, count: u32, signed: bool) -> Value {
    let size = emit.scalar(word).bits();
    if count >= size {
        word
    } else if signed {
        emit.op_int(
            Ir::AShr,
            emit.op_int(Ir::Shl, word, size.saturating_sub(offset + count).into()),
            (size - count).into(),
        )
    } else {
        emit.op_int(Ir::And, emit.op_int(Ir::LShr, word, offset.into()), (1 << count) - 1)
    }
}

/// The same bits as components of another size. The first component holds the lowest.
pub fn regroup_bits(emit: &Emitter, values: &[Value], to: Scalar) -> Result<Vec<Value>> {
    let from = emit.scalar(values[0]).bits();
    let int = Scalar::int_of_bits(to.bits()).filter(|_| from > 1).ok_or_else(|| invalid("a bool has no bits"))?;
    let words: Vec<Value> = if from == to.bits() {
        values.to_vec()
    } else if from > to.bits() {
        let split =
            |whole| (0..from / to.bits()).map(move |part| emit.op_int(Ir::LShr, whole, (part * to.bits()).into()));
        values.iter().flat_map(|&value| split(emit.to_bits(value))).map(|part| emit.resize(part, int, false)).collect()
    } else {
        let place = |(at, &part): (u32, _)| {
            emit.op_int(Ir::Shl, emit.resize(emit.to_bits(part), int, false), (at * from).into())
        };
        values
            .chunks((to.bits() / from) as usize)
            .map(|parts| emit.reduce(Ir::Or, (0..).zip(parts).map(place)))
            .collect()
    };
    Ok(words.into_iter().map(|word| emit.convert(Ir::Bitcast, word, to)).collect())
}
