//! Hides values from LLVM 22's code generator, mostly for x86, where knowing their source leads it astray.
//!
//! - Before AVX-512, a load, a blend and a store become a masked store, which takes a dozen times as long on AMD's processors.
//! - On AVX-512, a masked store absorbs a truncation. If its mask is a constant with one lane on, it then writes the whole
//!   element from before the truncation (llvm-project issue 179489).
//! - There too, some shuffles of 64 bytes that come straight from arithmetic are lowered without end (issue 224266).
//!
//! A barrier is no instruction. This runs after the optimiser, which makes such masks and shuffles of its own.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValue, FunctionValue, InstructionOpcode as Opcode, InstructionValue as Instruction};

use crate::builder::{Builder, POISON_LANE, Value, element, element_bits, lanes, vector};
use crate::inspect::{calls, operand, replace, shuffle_indices};

const REGISTER_BYTES: u32 = 64;

pub fn insert<'c>(builder: &Builder<'c, '_>, function: FunctionValue<'c>) {
    let instructions: Vec<_> = function.get_basic_block_iter().flat_map(BasicBlock::get_instructions).collect();
    for instruction in instructions {
        if may_store_truncated(instruction) {
            builder.inner.position_before(&instruction);
            instruction.set_operand(0, barrier(builder, operand(instruction, 0)));
        } else if shuffles_bytes(instruction) {
            builder.inner.position_before(&instruction);
            let [first, second] = [0, 1].map(|index| barrier(builder, operand(instruction, index)));
            // Arithmetic on the results of two shuffles could otherwise move before them.
            replace(instruction, barrier(builder, builder.shuffle(first, second, shuffle_indices(instruction))));
        }
    }
}

/// The code generator drops the insertion of `undef`, which uninitialised memory gives, and the other lanes then come out wrong
/// if that one was poison.
pub fn define_inserted_lanes(function: FunctionValue) {
    let instructions = function.get_basic_block_iter().flat_map(BasicBlock::get_instructions);
    for insert in instructions.filter(|it| it.get_opcode() == Opcode::InsertElement) {
        let lane = operand(insert, 1);
        let is_undefined = match lane {
            Value::IntValue(it) => it.is_undef(),
            Value::FloatValue(it) => it.is_undef(),
            Value::PointerValue(it) => it.is_undef(),
            _ => false,
        };
        if is_undefined {
            insert.set_operand(1, lane.get_type().const_zero());
        }
    }
}

pub fn keep_blends<'c>(builder: &Builder<'c, '_>, function: FunctionValue<'c>) {
    let made_by = |value: Value<'c>, opcode| value.as_instruction_value().filter(|it| it.get_opcode() == opcode);
    let instructions = function.get_basic_block_iter().flat_map(BasicBlock::get_instructions);
    for store in instructions.filter(|it| it.get_opcode() == Opcode::Store).collect::<Vec<_>>() {
        let value = operand(store, 0);
        let Some(blend) = made_by(value, Opcode::Select).filter(|_| value.is_vector_value()) else { continue };
        let mut loads = [1, 2].into_iter().filter_map(|arm| made_by(operand(blend, arm), Opcode::Load));
        if loads.any(|load| operand(load, 0) == operand(store, 1)) && element_bits(value.get_type()).is_some() {
            builder.inner.position_before(&store);
            store.set_operand(0, barrier(builder, value));
        }
    }
}

/// The code generator makes truncations of other things too, so only the type can rule one out.
fn may_store_truncated(instruction: Instruction) -> bool {
    calls(instruction, "llvm.masked.store.") && {
        let stored = operand(instruction, 0).get_type();
        element(stored).is_int_type() && element_bits(stored) < Some(64)
    }
}

fn shuffles_bytes(instruction: Instruction) -> bool {
    if instruction.get_opcode() != Opcode::ShuffleVector {
        return false;
    }
    let (source, indices) = (operand(instruction, 0).get_type(), shuffle_indices(instruction));
    let (from, to) = (lanes(source).unwrap_or(1), indices.len() as u32);
    let picks: Vec<_> = (0u32..).zip(indices).filter(|&(_, index)| index != POISON_LANE).collect();
    let steps_by = |step: u32| picks.windows(2).all(|it| it[1].1 == it[0].1 + step * (it[1].0 - it[0].0));
    let splits_or_joins = from != to && steps_by(1) && picks.first().is_none_or(|(at, index)| index % to == *at);
    element_bits(source) == Some(8) && from.max(to) >= REGISTER_BYTES && !steps_by(0) && !splits_or_joins
}

/// The same bits, passed through the intrinsic as the floats that it is defined for.
fn barrier<'c>(builder: &Builder<'c, '_>, value: Value<'c>) -> Value<'c> {
    let ty = value.get_type();
    let bits = lanes(ty).unwrap_or(1) * element_bits(ty).unwrap_or(0);
    let float = if bits.is_multiple_of(32) { builder.context.f32_type() } else { builder.context.f16_type() };
    if value.into_vector_value().is_const() || !bits.is_multiple_of(float.get_bit_width()) {
        return value;
    }
    let floats = builder.bitcast(value, vector(float.into(), bits / float.get_bit_width()));
    builder.bitcast(builder.intrinsic("llvm.arithmetic.fence", &[floats]), ty)
}
