//! Turns gang form into what a target does well. Internal to abreast: no stable interface.
//!
//! [`PASSES`] has the order of the steps. `table.rs` says of each operation and type whether the target has it, has
//! a sequence of its own for it, or gets its expansion into simpler operations.

mod arithmetic;
mod emit;
mod facts;
mod lanes;
mod matrix;
mod memory;
mod sequence;
mod system;
mod table;
mod vectors;

use abreast_ir::pass::{Pass, Watcher};
use abreast_ir::{Choice, Func, Function, Inst, InstKind, Module, Op, Values};
use abreast_target::Target;
use cranelift_entity::SecondaryMap;

use crate::emit::{Context, Emitter, Frame, Operation};
pub use crate::sequence::{Sample, sequence};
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

abreast_ir::passes! {
    /// Fuses each product with the sum that takes it
    FUSE "fuse" Optional Gang;
    /// Moves integer work on bytes and halves to 16-bit lanes
    NARROW "narrow" Optional Gang;
    /// Copies a run of stores for the gangs whose mask is all on
    ALL_ON_STORES "all-on-stores" Optional Gang;
    /// Makes one sequence of the accesses to the members of the same records
    COMBINE "combine" Optional Gang;
    /// Keeps even and odd bytes in separate registers
    BYTE_PAIRS "byte-pairs" Optional Gang;
    /// Collects the packed stores of a loop in a buffer
    BUFFER_STORES "buffer-stores" Optional Gang;
    /// Stores a vector once before a loop that takes its lanes one by one
    SPILL_LANES "spill-lanes" Optional Gang;
    /// Carries a vector of a short loop's counter, in place of a splat in each turn
    VECTOR_COUNTERS "vector-counters" Optional Gang;
    /// Replaces what the target has no good instruction for
    LOWER "lower" Required Gang;
    /// Leaves only instructions that the target has, or that LLVM translates well for it
    LEGALISE "legalise" Stage Gang;
}

pub fn legalise(module: &mut Module, target: &Target, options: &Options, watcher: &mut dyn Watcher) {
    run_alone(&LEGALISE, module, target, options, watcher);
    watcher.end_stage(&LEGALISE, module);
}

/// Runs one of [`PASSES`] by itself. The watcher is not told of the end of a stage.
pub fn run_alone(pass: &Pass, module: &mut Module, target: &Target, options: &Options, watcher: &mut dyn Watcher) {
    let passes = match *pass {
        LEGALISE if options.optimise => {
            &[FUSE, NARROW, ALL_ON_STORES, COMBINE, BYTE_PAIRS, BUFFER_STORES, SPILL_LANES, VECTOR_COUNTERS, LOWER]
        }
        LEGALISE => &[LOWER][..],
        _ => &[*pass],
    };
    let (layout, mut frames) = (module.layout(), SecondaryMap::<Func, Frame>::new());
    for (position, pass) in passes.iter().enumerate() {
        // Variables get their sizes last, since a later pass takes one that has grown for a larger table.
        let is_seen = position + 1 == passes.len() || watcher.watches(pass);
        watcher.run(pass, module, &mut |module| {
            let mut context = Context::new(*target, *options, layout, &mut module.globals);
            let (mut overruns, mut changed) = (Vec::new(), false);
            for (func, function) in &mut module.functions {
                context.frame = std::mem::take(&mut frames[func]);
                while (position == 0 || *pass == LOWER) && context.rewrite(function, memory::split_wide_access) {}
                if position == 0 {
                    memory::note_scatters(&mut context, function);
                    memory::note_private_variables(&mut context, function);
                }
                changed |= run_on(pass, &mut context, function);
                overruns.extend(is_seen.then(|| (func, context.finish(function))).filter(|&(_, bytes)| bytes > 0));
                frames[func] = std::mem::take(&mut context.frame);
            }
            memory::pad_variables(module, &overruns);
            changed
        });
    }
}

fn run_on(pass: &Pass, context: &mut Context, function: &mut Function) -> bool {
    let before = function.inst_count();
    match *pass {
        FUSE => arithmetic::fuse(context, function),
        NARROW => arithmetic::narrow(context, function),
        ALL_ON_STORES => memory::copy_for_all_on(context, function),
        COMBINE => memory::combine(context, function),
        BYTE_PAIRS => arithmetic::split_byte_pairs(context, function),
        VECTOR_COUNTERS => lanes::counters::count_in_vectors(context, function),
        SPILL_LANES => lanes::spill::spill_for_loops(context, function),
        BUFFER_STORES => memory::buffer_packed_stores(context, function),
        // A sequence may use operations that need lowering themselves.
        _ => while context.rewrite(function, lower) {},
    }
    function.inst_count() != before
}

fn lower(emit: &mut Emitter, inst: Inst) -> Option<Values> {
    match emit.function[inst].kind {
        InstKind::Op(Op::FlushSubnormals, _) => {
            system::flush_subnormals(emit);
            Some(Values::new())
        }
        InstKind::Op(Op::CompressStore, _) => {
            memory::store_packed(emit, inst);
            Some(Values::new())
        }
        InstKind::Op(op, _) if op.is_on_matrices() => {
            matrix::lower(emit, inst, op);
            Some(Values::new())
        }
        InstKind::Op(Op::GangFence | Op::CheckIndex, _) => Some(Values::new()),
        InstKind::Op(..) => {
            let operation = Operation::of(emit.function, inst)?;
            match table::action(emit, &operation) {
                Action::Legal => None,
                Action::ByLane => {
                    let span = emit.span;
                    emit.remark(span, Choice::ScalarOperation);
                    None
                }
                Action::Custom(rule) | Action::Expand(rule) => Some(Values::from_elem(rule(emit, &operation), 1)),
            }
        }
        _ => memory::lower(emit, inst),
    }
}
