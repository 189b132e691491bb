//! Cuts long blocks into pieces for the scheduler. Given more values than registers, it sorts a whole block by depth, so
//! that each step of each sum is loaded and spilled again. The order of the source keeps a sum's steps together.

use inkwell::intrinsics::Intrinsic;
use inkwell::values::{FunctionValue, InstructionOpcode as Opcode};

use crate::builder::Builder;

const LONG_BLOCK: usize = 1000;
const PIECE: usize = 48;

pub fn cut<'c>(builder: &Builder<'c, '_>, function: FunctionValue<'c>) {
    for block in function.get_basic_block_iter() {
        let instructions: Vec<_> = block.get_instructions().filter(|it| it.get_opcode() != Opcode::Phi).collect();
        for instruction in instructions.iter().step_by(PIECE).skip(1).filter(|_| instructions.len() > LONG_BLOCK) {
            // It is a label, which makes no code and which nothing is moved across.
            let label =
                Intrinsic::find("llvm.codeview.annotation").and_then(|it| it.get_declaration(builder.module, &[]));
            builder.inner.position_before(instruction);
            let call =
                builder.inner.build_call(label.expect("LLVM has it"), &[builder.context.metadata_node(&[]).into()], "");
            call.expect("the builder has a position");
        }
    }
}
