//! Turns gang form into what a target does well. Internal to abreast: no stable interface.
//!
//! [`legalise`] shows the order of the steps. `table.rs` says of each operation and type whether the target has it, has
//! a sequence of its own for it, or gets its expansion into simpler operations.

mod arithmetic;
mod emit;
mod facts;
mod lanes;
mod memory;
mod system;
mod table;
mod vectors;

use abreast_ir::{Inst, InstKind, Module, Op, Values};
use abreast_target::Target;

use crate::emit::{Context, Emitter, Operation};
use crate::table::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Combine accesses and narrow integers. Without it, only what the target lacks is replaced.
    pub optimise: bool,
    /// Never use a gather instruction.
    pub disable_gathers: bool,
    /// Never use a scatter instruction.
    pub disable_scatters: bool,
    /// Read no byte that no active lane reads, as a sanitizer needs.
    pub exact_accesses: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { optimise: true, disable_gathers: false, disable_scatters: false, exact_accesses: false }
    }
}

/// Leaves only instructions that the target has, or that LLVM translates well for it.
pub fn legalise(module: &mut Module, target: &Target, options: &Options) {
    let layout = module.layout();
    let mut context = Context::new(*target, *options, layout, &mut module.globals);
    let mut overruns = Vec::new();
    for (func, function) in &mut module.functions {
        while context.rewrite(function, memory::split_wide_access) {}
        if options.optimise {
            arithmetic::narrow(&mut context, function);
            memory::combine(&mut context, function);
            arithmetic::split_byte_pairs(&mut context, function);
            memory::buffer_packed_stores(&mut context, function);
        }
        // A sequence may use operations that need lowering themselves.
        while context.rewrite(function, lower) {}
        overruns.extend(Some((func, context.finish(function))).filter(|&(_, bytes)| bytes > 0));
    }
    memory::pad_variables(module, &overruns);
}

fn lower(emit: &mut Emitter, inst: Inst) -> Option<Values> {
    match emit.function[inst].kind {
        InstKind::Op(Op::FlushSubnormals, _) => {
            system::flush_subnormals(emit);
            Some(Values::new())
        }
        InstKind::Op(Op::GangFence | Op::CheckIndex, _) => Some(Values::new()),
        InstKind::Op(..) => {
            let operation = Operation::of(emit.function, inst)?;
            match table::action(emit, &operation) {
                Action::Legal => None,
                Action::Custom(rule) | Action::Expand(rule) => Some(Values::from_elem(rule(emit, &operation), 1)),
            }
        }
        _ => memory::lower(emit, inst),
    }
}
