//! Unrolls short loops with a constant trip count, so that arrays can be split and neighbouring accesses combined.
//!
//! ```text
//! loop (%i = 0) { if %i >= 2 { exit }; A(%i); yield %i + 1 }    =>    block { A(0); A(1); exit }
//! ```

use abreast_ir::{Builder, Function, Inst, InstKind, Mode, Op, Region, Step, Unroll, Value};
use rustc_hash::FxHashSet;

use crate::clone::Cloner;
use abreast_analysis::loops::count_iterations;
use abreast_cost::{Model, size};

/// The size that a loop may grow to when a pragma asks.
const REQUESTED_SIZE: usize = 16_000;
/// How many times the usual size a loop over a workgroup's stages may have. Each then knows which lanes it pairs.
const STAGES: usize = 4;

/// Takes innermost loops only: the size of an outer one is known once those inside are unrolled and simplified.
/// A shader's hints are meant for GPUs, so they count only where the loop gains more than its branch.
pub fn run(function: &mut Function, model: &Model, is_shader: bool) -> bool {
    let mut changed = false;
    for inst in function.all_insts() {
        if let (&InstKind::Loop(hint), &[body]) = (&function[inst].kind, &function[inst].regions[..])
            && let hint = if is_shader && hint == Unroll::Fully && !gains_by_constants(function, inst) {
                Unroll::Auto
            } else {
                hint
            }
            && let Some(iterations) = most_iterations(function, body, hint, model)
                .and_then(|most| count_iterations(function, inst, most, |_, _| {}))
        {
            unroll(function, inst, iterations);
            changed = true;
        }
    }
    changed
}

/// Whether a loop has a barrier, or its counters index an invocation's variable or a table, or choose a lane.
fn gains_by_constants(function: &Function, looping: Inst) -> bool {
    let (body, mut gains) = (function[looping].regions[0], false);
    let starts = function[body].params.iter().zip(&function[looping].args);
    let mut counted: FxHashSet<Value> = starts
        .filter(|&(&it, &start)| function.is_constant(start) && function.ty(it).scalar.is_int())
        .map(|it| *it.0)
        .collect();

    function.walk(body, &mut |inst| {
        let data = &function[inst];
        let depends = data.args.iter().any(|arg| counted.contains(arg));

        match &data.kind {
            InstKind::Op(Op::Barrier, _) => gains = true,
            InstKind::Op(op, _) if op.row().reads_other_lanes() => {
                gains |= data.args.iter().skip(1).any(|it| counted.contains(it))
            }
            InstKind::Op(..) if depends => counted.extend(&data.results),
            InstKind::Deref(deref) if depends => {
                gains |= deref.ty.is_per_lane()
                    || deref.mode == Mode::Constant
                        && function
                            .as_deref(function.root(data.args[0]))
                            .is_some_and(|(it, _)| matches!(it.step, Step::Global(_)));
            }
            _ => {}
        }
    });
    gains
}

fn most_iterations(function: &Function, body: Region, hint: Unroll, model: &Model) -> Option<usize> {
    let mut has_loop = false;
    function.walk(body, &mut |it| has_loop |= matches!(function[it].kind, InstKind::Loop(_) | InstKind::Foreach(_)));
    let has_barrier = function[body].insts.iter().any(|&it| matches!(function[it].kind, InstKind::Op(Op::Barrier, _)));
    let size = size(function, body).saturating_sub(3).max(1);
    match hint {
        Unroll::Auto if !has_loop && has_barrier => Some(1 + STAGES * model.loop_size() / size),
        Unroll::Auto if !has_loop => Some(1 + model.loop_size() / size),
        Unroll::Fully => Some(1 + REQUESTED_SIZE / size),
        _ => None,
    }
}

/// The loop becomes the block, so that its exits and results stay as they are.
fn unroll(function: &mut Function, looping: Inst, iterations: usize) {
    let (body, mut carried) = (function[looping].regions[0], std::mem::take(&mut function[looping].args));
    let unrolled = function.new_region(&[]);
    let mut builder = Builder::at_end(function, unrolled);
    for _ in 0..iterations {
        let mut cloner = Cloner::default();
        cloner.bind(&builder.function[body].params, &carried);
        let Some(next) = cloner.splice(&mut builder, body) else { break };
        carried = next;
    }
    builder.unreachable();
    (function[looping].kind, function[looping].regions[0]) = (InstKind::Block, unrolled);
}
