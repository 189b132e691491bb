//! The passes that LLVM runs before code generation.
//!
//! The IR arrives inlined, simplified and vectorised, so the list is short: it promotes what is left in memory, tidies
//! up, and does the classic work on uniform loops.

use abreast_base::Diagnostic;
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use inkwell::values::{BasicValue, CallSiteValue, FunctionValue, InstructionOpcode as Opcode, InstructionValue};

use crate::builder::Builder;
use crate::guard::failure;
use crate::inspect::{operand, replace};
use crate::masks::{self, MaskForm};
use crate::{OptLevel, Options};

const TIDY: &str = "sroa<modify-cfg>,simplifycfg,early-cse<memssa>";
const HOIST: &str = "loop-mssa(loop-rotate,licm<allowspeculation>,simple-loop-unswitch<nontrivial>),simplifycfg";
const LOOPS: &str = "loop(loop-idiom,indvars,loop-deletion),gvn,dse,tailcallelim";
const UNROLL: &str = "loop-unroll<O2>";
const FINISH: &str = "instcombine<no-verify-fixpoint>,simplifycfg";

pub fn run(builder: &Builder, machine: &TargetMachine, options: &Options) -> Result<(), Diagnostic> {
    let passes = |list: &str| builder.module.run_passes(list, machine, PassBuilderOptions::create()).map_err(failure);
    if options.opt_level != OptLevel::None {
        let unroll = (options.unroll_loops && options.opt_level == OptLevel::Speed).then_some(UNROLL);
        let list: Vec<_> = [Some(TIDY), Some(HOIST), Some(LOOPS), unroll, Some(FINISH)].into_iter().flatten().collect();
        passes(&format!("function({}),globaldce", list.join(",")))?;
        let pointer_bits = machine.get_target_data().get_pointer_byte_size(None) * 8;
        for function in builder.module.get_functions() {
            thaw_masked_loads(function);
            if let Some(form) = mask_form(function, pointer_bits) {
                masks::widen(builder, function, form);
            }
        }
        passes("function(early-cse)")?;
    }
    if options.sanitize_address {
        passes("asan")?;
    }
    Ok(())
}

/// `None` for a declaration, and where there are mask registers.
fn mask_form(function: FunctionValue, pointer_bits: u32) -> Option<MaskForm> {
    let features = function.get_string_attribute(AttributeLoc::Function, "target-features")?;
    let has = |feature| features.get_string_value().to_string_lossy().contains(feature);
    (!has("+avx512f")).then(|| MaskForm {
        pointer_bits,
        blends_by_sign: has("+sse4.1"),
        collects_signs: has("+sse2"),
        register_bits: if has("+avx") { 256 } else { 128 },
    })
}

/// Masked loads are frozen only to keep the optimiser from moving them past stores (llvm-project issue 215453).
fn thaw_masked_loads(function: FunctionValue) {
    let instructions = function.get_basic_block_iter().flat_map(BasicBlock::get_instructions);
    let freezes: Vec<_> = instructions.filter(|instruction| instruction.get_opcode() == Opcode::Freeze).collect();
    for freeze in freezes {
        let frozen = operand(freeze, 0);
        if frozen.as_instruction_value().is_some_and(is_masked_load) {
            replace(freeze, frozen);
        }
    }
}

fn is_masked_load(instruction: InstructionValue) -> bool {
    let callee = CallSiteValue::try_from(instruction).ok().and_then(CallSiteValue::get_called_fn_value);
    callee.is_some_and(|callee| callee.get_name().to_bytes().starts_with(b"llvm.masked."))
}
