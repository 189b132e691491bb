//! The pure rows of the table of operations, lane by lane.
//!
//! No poison may come from an idle lane or an unspecified result: one poisoned lane of a mask would spoil the branch of
//! the whole gang. So whatever LLVM defines as poison is frozen, and vectors make no promises about overflow.

use abreast_base::Diagnostic;
use abreast_ir::{self as ir, Flags, InstData, Op, Scalar};
use inkwell::values::{BasicValue, FastMathFlags, InstructionOpcode as Opcode};
use inkwell::{FloatPredicate, IntPredicate};

use super::body::Body;
use super::half::HalfConverter;
use crate::builder::{Value, element, element_bits, int};
use crate::{FastMath, internal_error};

/// How LLVM spells a row.
enum Spelling {
    Binary(Opcode),
    /// Poison for too large an amount.
    Shift(Opcode),
    Cast(Opcode),
    /// Poison out of range.
    PartialCast(Opcode),
    Compare(IntPredicate),
    CompareFloats(FloatPredicate),
    Intrinsic(&'static str),
    /// An intrinsic whose last argument would allow poison for one operand.
    TotalIntrinsic(&'static str),
}

fn spelling(op: Op) -> Option<Spelling> {
    use Spelling::*;
    Some(match op {
        Op::Add => Binary(Opcode::Add),
        Op::Sub => Binary(Opcode::Sub),
        Op::Mul => Binary(Opcode::Mul),
        Op::SDiv => Binary(Opcode::SDiv),
        Op::UDiv => Binary(Opcode::UDiv),
        Op::SRem => Binary(Opcode::SRem),
        Op::URem => Binary(Opcode::URem),
        Op::And => Binary(Opcode::And),
        Op::Or => Binary(Opcode::Or),
        Op::Xor => Binary(Opcode::Xor),
        Op::FAdd => Binary(Opcode::FAdd),
        Op::FSub => Binary(Opcode::FSub),
        Op::FMul => Binary(Opcode::FMul),
        Op::FDiv => Binary(Opcode::FDiv),
        Op::Shl => Shift(Opcode::Shl),
        Op::LShr => Shift(Opcode::LShr),
        Op::AShr => Shift(Opcode::AShr),
        Op::SExt => Cast(Opcode::SExt),
        Op::ZExt => Cast(Opcode::ZExt),
        Op::Trunc => Cast(Opcode::Trunc),
        Op::SToF => Cast(Opcode::SIToFP),
        Op::UToF => Cast(Opcode::UIToFP),
        Op::Bitcast => Cast(Opcode::BitCast),
        Op::PtrToInt => Cast(Opcode::PtrToInt),
        Op::IntToPtr => Cast(Opcode::IntToPtr),
        Op::FToS => PartialCast(Opcode::FPToSI),
        Op::FToU => PartialCast(Opcode::FPToUI),
        Op::Eq => Compare(IntPredicate::EQ),
        Op::Ne => Compare(IntPredicate::NE),
        Op::SLt => Compare(IntPredicate::SLT),
        Op::SLe => Compare(IntPredicate::SLE),
        Op::ULt => Compare(IntPredicate::ULT),
        Op::ULe => Compare(IntPredicate::ULE),
        Op::FEq => CompareFloats(FloatPredicate::OEQ),
        Op::FNe => CompareFloats(FloatPredicate::UNE),
        Op::FLt => CompareFloats(FloatPredicate::OLT),
        Op::FLe => CompareFloats(FloatPredicate::OLE),
        Op::SMin => Intrinsic("llvm.smin"),
        Op::SMax => Intrinsic("llvm.smax"),
        Op::UMin => Intrinsic("llvm.umin"),
        Op::UMax => Intrinsic("llvm.umax"),
        Op::SAddSat => Intrinsic("llvm.sadd.sat"),
        Op::UAddSat => Intrinsic("llvm.uadd.sat"),
        Op::SSubSat => Intrinsic("llvm.ssub.sat"),
        Op::USubSat => Intrinsic("llvm.usub.sat"),
        Op::PopCount => Intrinsic("llvm.ctpop"),
        Op::BitReverse => Intrinsic("llvm.bitreverse"),
        Op::Fma => Intrinsic("llvm.fma"),
        Op::Sqrt => Intrinsic("llvm.sqrt"),
        Op::FAbs => Intrinsic("llvm.fabs"),
        Op::CopySign => Intrinsic("llvm.copysign"),
        Op::Floor => Intrinsic("llvm.floor"),
        Op::Ceil => Intrinsic("llvm.ceil"),
        Op::FTrunc => Intrinsic("llvm.trunc"),
        // Where this becomes a call, every C library has `rint`, and few have `roundeven`.
        Op::RoundEven => Intrinsic("llvm.rint"),
        Op::Abs => TotalIntrinsic("llvm.abs"),
        Op::LeadingZeros => TotalIntrinsic("llvm.ctlz"),
        Op::TrailingZeros => TotalIntrinsic("llvm.cttz"),
        _ => return None,
    })
}

impl<'c> Body<'_, '_, 'c> {
    pub fn operation(
        &self,
        op: Op,
        flags: Flags,
        operands: &[Value<'c>],
        data: &InstData,
    ) -> Result<Value<'c>, Diagnostic> {
        let ty = self.result_type(data);
        let value = match spelling(op) {
            // Freezing would hide from LLVM which bits are known.
            Some(Spelling::Shift(opcode)) if self.is_valid_shift(data.args[1]) => {
                Some(self.flagged(self.builder.binary(opcode, operands[0], operands[1]), flags, ty))
            }
            _ if op == Op::PtrAdd => {
                let (index, scale) = self.scaled_index(data.args[1]).unwrap_or((operands[1], 1));
                Some(self.address(operands[0], index, scale))
            }
            _ if op.row().reads_other_lanes() => self.across_lanes(op, operands),
            _ => self.in_each_lane(op, flags, operands, ty),
        };
        value.ok_or_else(|| internal_error(data.span, format!("`{}` reached code generation", op.name())))
    }

    /// The factors of an offset, if an addressing mode can multiply them. Left apart, LLVM merges the product with others.
    fn scaled_index(&self, bytes: ir::Value) -> Option<(Value<'c>, u32)> {
        let (op, &[index, factor]) = self.function.as_op(bytes)? else { return None };
        let scale = match (op, self.function.as_bits(factor)?) {
            (Op::Mul, scale @ (2 | 4 | 8)) => scale as u32,
            (Op::Shl, amount @ 1..=3) => 1 << amount,
            _ => return None,
        };
        Some((self.values[index]?, scale))
    }

    fn is_valid_shift(&self, amount: ir::Value) -> bool {
        let bits = u64::from(self.function.ty(amount).scalar.bits());
        self.function.as_lanes(amount).is_some_and(|lanes| lanes.iter().all(|&lane| lane < bits))
    }

    pub fn in_each_lane(&self, op: Op, flags: Flags, operands: &[Value<'c>], ty: ir::Type) -> Option<Value<'c>> {
        let builder = self.builder;
        let Some(spelling) = spelling(op) else { return self.composed(op, flags, operands, ty) };
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        Some(match spelling {
            Spelling::Binary(opcode) => self.flagged(builder.binary(opcode, a, b), flags, ty),
            Spelling::Shift(opcode) => builder.freeze(builder.binary(opcode, a, b)),
            Spelling::Cast(opcode) => self.convert(opcode, a, ty),
            Spelling::PartialCast(opcode) => builder.freeze(self.convert(opcode, a, ty)),
            Spelling::Compare(predicate) => builder.compare(predicate, a, b),
            Spelling::CompareFloats(predicate) => builder.compare_floats(predicate, a, b),
            Spelling::Intrinsic(name) => builder.intrinsic(name, operands),
            Spelling::TotalIntrinsic(name) => builder.intrinsic(name, &[a, builder.bool(false)]),
        })
    }

    /// The rows that take more than one instruction, or one that depends on the types.
    fn composed(&self, op: Op, flags: Flags, operands: &[Value<'c>], ty: ir::Type) -> Option<Value<'c>> {
        let builder = self.builder;
        Some(match (op, operands) {
            (Op::Not, &[a]) => builder.not(a),
            (Op::Select, &[condition, a, b]) => {
                let chosen = builder.select(condition, a, b);
                // Legalisation selects addresses so as to have no branch for each lane.
                if let Some(select) = chosen.as_instruction_value().filter(|_| ty == ir::Type::PTR) {
                    builder.annotate(select, "unpredictable", &[]);
                }
                chosen
            }
            (Op::SMulHigh, &[a, b]) => self.multiply_high(Opcode::SExt, a, b, ty),
            (Op::UMulHigh, &[a, b]) => self.multiply_high(Opcode::ZExt, a, b, ty),
            (Op::FNeg, &[a]) => self.flagged(builder.negate_float(a), flags, ty),
            (Op::FMin, &[a, b]) => builder.select(builder.compare_floats(FloatPredicate::OLT, a, b), a, b),
            (Op::FMax, &[a, b]) => builder.select(builder.compare_floats(FloatPredicate::OGT, a, b), a, b),
            (Op::MulAdd, _) if self.translator.options.contract => builder.intrinsic("llvm.fmuladd", operands),
            (Op::MulAdd, &[a, b, c]) => builder.binary(Opcode::FAdd, builder.binary(Opcode::FMul, a, b), c),
            (Op::FConvert, &[a]) => {
                let widens = element_bits(a.get_type()) < Some(ty.scalar.bits());
                self.convert(if widens { Opcode::FPExt } else { Opcode::FPTrunc }, a, ty)
            }
            _ => return None,
        })
    }

    fn convert(&self, opcode: Opcode, value: Value<'c>, ty: ir::Type) -> Value<'c> {
        let (builder, to) = (self.builder, self.builder.value_type(ty));
        let half = builder.value_type(ir::Type::F16);
        if opcode != Opcode::BitCast && [element(value.get_type()), element(to)].contains(&half) {
            HalfConverter { builder, target: &self.translator.unit.target }.convert(opcode, value, to)
        } else {
            builder.cast(opcode, value, to)
        }
    }

    fn multiply_high(&self, extension: Opcode, a: Value<'c>, b: Value<'c>, ty: ir::Type) -> Value<'c> {
        let (builder, bits) = (self.builder, ty.scalar.bits());
        let [a, b] = [a, b].map(|factor| builder.resize(extension, factor, 2 * bits));
        let high = builder.binary(Opcode::LShr, builder.binary(Opcode::Mul, a, b), int(a.get_type(), bits.into()));
        builder.resize(extension, high, bits)
    }

    /// Gives `flags` to the instruction just built, if it was not folded and can take them.
    fn flagged(&self, value: Value<'c>, flags: Flags, ty: ir::Type) -> Value<'c> {
        let Some(instruction) = value.as_instruction_value().filter(|_| flags != Flags::NONE) else { return value };
        // Each setter refuses instructions that have no such flag, which is as it should be.
        if ty.scalar.is_float() {
            let _ = instruction.set_fast_math_flags(self.float_flags(flags));
        } else if !ty.is_vector() && ty.scalar != Scalar::Bool {
            let _ = instruction.set_no_signed_wrap_flag(flags.has(Flags::NO_SIGNED_WRAP));
            let _ = instruction.set_no_unsigned_wrap_flag(flags.has(Flags::NO_UNSIGNED_WRAP));
        }
        value
    }

    fn float_flags(&self, flags: Flags) -> FastMathFlags {
        let options = self.translator.options;
        let algebraic = FastMathFlags::AllowReciprocal | FastMathFlags::AllowReassoc | FastMathFlags::NoSignedZeros;
        let mut allowed = match options.fast_math {
            _ if !flags.has(Flags::FAST) => FastMathFlags::empty(),
            FastMath::Legacy => FastMathFlags::AllowReciprocal,
            FastMath::Off | FastMath::Balanced => algebraic,
            FastMath::Aggressive => {
                algebraic | FastMathFlags::NoNaNs | FastMathFlags::NoInfs | FastMathFlags::ApproxFunc
            }
        };
        allowed.set(FastMathFlags::AllowContract, options.contract && flags.has(Flags::CONTRACT));
        allowed
    }
}
