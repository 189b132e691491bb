//! Reads and edits functions that are already built.

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::core;
use inkwell::values::{AsValueRef, CallSiteValue, FunctionValue, InstructionValue as Instruction};
use rustc_hash::FxHashSet;

use crate::builder::{POISON_LANE, Value};

/// The blocks that can be reached, each after those that dominate it.
pub fn reverse_postorder(function: FunctionValue) -> Vec<BasicBlock> {
    let Some(entry) = function.get_first_basic_block() else { return Vec::new() };
    let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([entry]));
    let mut path = vec![(entry, successors(entry))];
    while let Some((block, waiting)) = path.last_mut() {
        match waiting.pop() {
            Some(next) if seen.insert(next) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The number of branches that lead back, among blocks in reverse postorder.
pub fn count_loops(blocks: &[BasicBlock]) -> usize {
    let mut seen = FxHashSet::default();
    let mut leads_back = |&&block: &&BasicBlock<'_>| {
        seen.insert(block.as_mut_ptr());
        successors(block).iter().any(|next| seen.contains(&next.as_mut_ptr()))
    };
    blocks.iter().filter(&mut leads_back).count()
}

fn successors(block: BasicBlock) -> Vec<BasicBlock> {
    let Some(exit) = block.get_terminator().map(|exit| exit.as_value_ref()) else { return Vec::new() };
    // SAFETY: `exit` is a live terminator, and each position is below its count.
    unsafe {
        (0..core::LLVMGetNumSuccessors(exit))
            .filter_map(|at| BasicBlock::new(core::LLVMGetSuccessor(exit, at)))
            .collect()
    }
}

/// The operands that are values, with their positions: not blocks or metadata.
pub fn operands(instruction: Instruction) -> impl Iterator<Item = (u32, Value)> {
    use inkwell::llvm_sys::LLVMTypeKind::*;
    (0..instruction.get_num_operands()).filter_map(move |index| {
        // SAFETY: the position is below the count, and only a value of a basic type is wrapped.
        unsafe {
            let operand = core::LLVMGetOperand(instruction.as_value_ref(), index);
            let kind = core::LLVMGetTypeKind(core::LLVMTypeOf(operand));
            let is_value = !matches!(kind, LLVMLabelTypeKind | LLVMMetadataTypeKind | LLVMTokenTypeKind);
            is_value.then(|| (index, Value::new(operand)))
        }
    })
}

pub fn operand(instruction: Instruction, index: u32) -> Value {
    instruction.get_operand(index).and_then(|operand| operand.value()).expect("an operand that is a value")
}

/// The constant indices of a `shufflevector`, with `POISON_LANE` for any that does not matter.
pub fn shuffle_indices(shuffle: Instruction) -> Vec<u32> {
    let raw = shuffle.as_value_ref();
    // SAFETY: the instruction is a live `shufflevector`, and each position is below its count.
    let indices = unsafe { (0..core::LLVMGetNumMaskElements(raw)).map(|at| core::LLVMGetMaskValue(raw, at)) };
    indices.map(|index| index.try_into().unwrap_or(POISON_LANE)).collect()
}

/// Whether an instruction calls a function whose name starts so.
pub fn calls(instruction: Instruction, prefix: &str) -> bool {
    let callee = CallSiteValue::try_from(instruction).ok().and_then(CallSiteValue::get_called_fn_value);
    callee.is_some_and(|callee| callee.get_name().to_bytes().starts_with(prefix.as_bytes()))
}

/// The result of an instruction that has one.
pub fn value_of(instruction: Instruction) -> Value {
    // SAFETY: the instruction is live; `inkwell` checks that its type is a basic one.
    unsafe { Value::new(instruction.as_value_ref()) }
}

/// Removes `old`, whose uses get `new`. The caller must not touch `old` again.
pub fn replace<'c>(old: Instruction<'c>, new: Value<'c>) {
    // SAFETY: both values are live and have the same type.
    unsafe { core::LLVMReplaceAllUsesWith(old.as_value_ref(), new.as_value_ref()) };
    old.erase_from_basic_block();
}
