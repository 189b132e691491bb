//! Keeps a choice between two floats from becoming an instruction of AArch64 that orders -0 before +0.
//!
//! LLVM 22 takes `x < 0 ? x : 0` for a minimum, which gives -0 where `x` is -0. It does not look through a frozen
//! condition.

use inkwell::FloatPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValue, FunctionValue, InstructionOpcode as Opcode};

use crate::builder::{Builder, Value};
use crate::inspect::operand;

pub fn keep_signs<'c>(builder: &Builder<'c, '_>, function: FunctionValue<'c>) {
    let instructions = function.get_basic_block_iter().flat_map(BasicBlock::get_instructions);
    for select in instructions.filter(|instruction| instruction.get_opcode() == Opcode::Select).collect::<Vec<_>>() {
        let [condition, first, second] = [0, 1, 2].map(|index| operand(select, index));
        let Some(comparison) = condition.as_instruction_value().filter(|it| it.get_opcode() == Opcode::FCmp) else {
            continue;
        };
        let compared = [0, 1].map(|index| operand(comparison, index));
        // The instruction is right for the commonest case, `x > 0 ? x : 0`.
        let is_positive_part = comparison.get_fcmp_predicate() == Some(FloatPredicate::OGT)
            && compared[0] == first
            && second == second.get_type().const_zero();
        let is_extreme = compared.contains(&first) || compared.contains(&second);
        if is_extreme && !is_positive_part && compared.into_iter().all(may_be_zero) {
            builder.inner.position_before(&select);
            select.set_operand(0, builder.freeze(condition));
        }
    }
}

fn may_be_zero(value: Value) -> bool {
    match value {
        Value::FloatValue(scalar) => scalar.get_constant().is_none_or(|(number, _)| number == 0.0),
        Value::VectorValue(vector) if vector.is_constant_data_vector() => {
            (0..vector.get_type().get_size()).any(|lane| may_be_zero(vector.get_element_as_constant(lane)))
        }
        _ => true,
    }
}
