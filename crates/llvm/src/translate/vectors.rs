//! What moves values between lanes.

use abreast_ir::{self as ir, InstData, InstKind, Op, Scalar, ValueDef};
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Opcode;

use super::body::{Body, Permutation};
use crate::builder::{POISON_LANE, Value, element, int, lanes, poison, shaped_like};

impl<'c> Body<'_, '_, 'c> {
    pub fn permute(&mut self, indices: &[u32], data: &InstData) -> Value<'c> {
        let [a, b] = [0, 1].map(|index| self.unfrozen(data.args[index]));
        let sources = [a.is_poison, b.is_poison].concat();
        let is_poison: Vec<_> =
            indices.iter().map(|&index| index == InstKind::ANY_LANE || sources[index as usize]).collect();
        let picks =
            indices.iter().zip(&is_poison).map(|(&index, &is_poison)| if is_poison { POISON_LANE } else { index });
        let value = self.builder.shuffle(a.value, b.value, picks);
        if !is_poison.contains(&true) {
            return value;
        }
        self.permutations.insert(data.results[0], Permutation { value, is_poison });
        self.builder.freeze(value)
    }

    fn unfrozen(&mut self, value: ir::Value) -> Permutation<'c> {
        if let Some(permutation) = self.permutations.get(&value) {
            return permutation.clone();
        }
        let is_unspecified = *self.function.def(value) == ValueDef::Unspecified;
        let is_poison = vec![is_unspecified; self.function.ty(value).lanes as usize];
        let value = self.value(value);
        Permutation { value: if is_unspecified { poison(value.get_type()) } else { value }, is_poison }
    }

    pub fn reinterpret(&self, value: Value<'c>, to: ir::Type) -> Value<'c> {
        let (builder, from) = (self.builder, value.get_type());
        let joins_pairs =
            to.scalar == Scalar::I64 && to.is_vector() && element(from) == builder.value_type(ir::Type::I32);
        if joins_pairs && self.translator.unit.target.arch.is_x86() {
            // Where it can see that the lanes are a choice of constants, LLVM 22 may take a whole pair for its zero-extended
            // low half. The barrier hides them, and is no instruction.
            let doubles = builder.bitcast(value, builder.value_type(to.with_scalar(Scalar::F64)));
            return builder.bitcast(builder.intrinsic("llvm.arithmetic.fence", &[doubles]), builder.value_type(to));
        }
        let pointer_int = self.translator.unit.module.layout().pointer_int();
        let bits = if element(from).is_pointer_type() {
            builder.cast(Opcode::PtrToInt, value, shaped_like(builder.value_type(pointer_int.into()), from))
        } else {
            value
        };
        if to.scalar != Scalar::Ptr {
            return builder.bitcast(bits, builder.value_type(to));
        }
        let addresses = builder.bitcast(bits, builder.value_type(to.with_scalar(pointer_int)));
        builder.cast(Opcode::IntToPtr, addresses, builder.value_type(to))
    }

    /// A row that reads other lanes, unless legalisation has to expand it.
    pub fn across_lanes(&self, op: Op, operands: &[Value<'c>]) -> Option<Value<'c>> {
        let (builder, &first) = (self.builder, operands.first()?);
        let count = lanes(first.get_type()).unwrap_or(1);
        let bits = || builder.bitcast(first, builder.int_type(count));
        let lane = |index| builder.binary(Opcode::URem, index, builder.i32(count));
        Some(match (op, operands) {
            (Op::Any, _) => builder.is_nonzero(bits()),
            (Op::All, _) => builder.compare(IntPredicate::EQ, bits(), int(builder.int_type(count), -1)),
            (Op::Ballot, _) => builder.resize(Opcode::ZExt, bits(), 64),
            (Op::Extract, _) if count == 1 => first,
            (Op::Extract, &[_, index]) => builder.extract(first, lane(index)),
            (Op::Insert, &[_, index, value]) if count > 1 => builder.insert(first, lane(index), value),
            _ if count == 1 => reduction(op).map(|_| first)?,
            _ => builder.intrinsic(&format!("llvm.vector.reduce.{}", reduction(op)?), &[first]),
        })
    }
}

/// LLVM's name for a reduction of integers.
fn reduction(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::ReduceAdd => "add",
        Op::ReduceMul => "mul",
        Op::ReduceAnd => "and",
        Op::ReduceOr => "or",
        Op::ReduceXor => "xor",
        Op::ReduceSMin => "smin",
        Op::ReduceSMax => "smax",
        Op::ReduceUMin => "umin",
        Op::ReduceUMax => "umax",
        _ => return None,
    })
}
