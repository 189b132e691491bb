//! The passes that LLVM runs before code generation.
//!
//! The IR arrives inlined, simplified and vectorised, so the list is short: it promotes what is left in memory, tidies
//! up, and does the classic work on uniform loops.

use abreast_base::Diagnostic;

use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use inkwell::values::{BasicValue, FunctionValue, InstructionOpcode as Opcode};

use crate::builder::Builder;
use crate::guard::failure;
use crate::inspect::{calls, count_loops, operand, replace, reverse_postorder};
use crate::masks::{self, MaskForm};
use crate::{OptLevel, Options, long_blocks, optimisation_barriers, zeros};

const TIDY: &str = "sroa<modify-cfg>,simplifycfg,early-cse<memssa>";
const HOIST: &str = "loop-mssa(loop-rotate,licm<allowspeculation>,simple-loop-unswitch<nontrivial>),simplifycfg";
const LOOPS: &str = "loop(loop-idiom,indvars,loop-deletion),gvn,dse,tailcallelim";
/// Only loops of uniform values are left to vectorise. Unrolling makes the indices of small arrays constant.
const UNROLL: &str = "loop-vectorize,loop-unroll<O2>,sroa<modify-cfg>";
const FINISH: &str = "instcombine<no-verify-fixpoint>,simplifycfg";

/// Beyond these sizes, the passes on loops and on memory take time that grows faster than the function.
const MOST_BLOCKS: usize = 2000;
const MOST_LOOPS: usize = 120;

pub fn run(builder: &Builder, machine: &TargetMachine, options: &Options) -> Result<(), Diagnostic> {
    let module = builder.module;
    if options.opt_level != OptLevel::None {
        let pointer_bits = machine.get_target_data().get_pointer_byte_size(None) * 8;
        for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
            function.run_passes(&passes(function, options), machine, PassBuilderOptions::create()).map_err(failure)?;
            thaw_masked_loads(function);
            if let Some(form) = mask_form(function, pointer_bits) {
                masks::widen(builder, function, form);
            }
        }
        module.run_passes("function(early-cse),globaldce", machine, PassBuilderOptions::create()).map_err(failure)?;
        module.get_functions().for_each(optimisation_barriers::define_inserted_lanes);
        module.get_functions().filter(|&it| has_feature(it, "+sse2")).for_each(|it| long_blocks::cut(builder, it));
    }
    if !machine.get_target().get_name().to_bytes().starts_with(b"x86") {
        module.get_functions().for_each(|function| zeros::keep_signs(builder, function));
    }
    module
        .get_functions()
        .filter(|&it| has_feature(it, "+avx512f"))
        .for_each(|it| optimisation_barriers::insert(builder, it));
    let blends = |&it: &FunctionValue| has_feature(it, "+avx") && !has_feature(it, "+avx512f");
    module.get_functions().filter(blends).for_each(|it| optimisation_barriers::keep_blends(builder, it));
    if options.sanitize_address {
        module.run_passes("asan", machine, PassBuilderOptions::create()).map_err(failure)?;
    }
    Ok(())
}

fn passes(function: FunctionValue, options: &Options) -> String {
    let blocks = reverse_postorder(function);
    if blocks.len() > MOST_BLOCKS || count_loops(&blocks) > MOST_LOOPS {
        [TIDY, FINISH].join(",")
    } else if options.unroll_loops && options.opt_level == OptLevel::Speed {
        [TIDY, HOIST, LOOPS, UNROLL, FINISH].join(",")
    } else {
        [TIDY, HOIST, LOOPS, FINISH].join(",")
    }
}

fn has_feature(function: FunctionValue, feature: &str) -> bool {
    let features = function.get_string_attribute(AttributeLoc::Function, "target-features");
    features.is_some_and(|features| features.get_string_value().to_string_lossy().contains(feature))
}

/// `None` where there are mask registers.
fn mask_form(function: FunctionValue, pointer_bits: u32) -> Option<MaskForm> {
    let has = |feature| has_feature(function, feature);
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
        if frozen.as_instruction_value().is_some_and(|it| calls(it, "llvm.masked.")) {
            replace(freeze, frozen);
        }
    }
}
