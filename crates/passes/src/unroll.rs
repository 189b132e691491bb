//! Unrolls short loops with a constant trip count, so that arrays can be split and neighbouring accesses combined.
//!
//! ```text
//! loop (%i = 0) { if %i >= 2 { exit }; A(%i); yield %i + 1 }    =>    block { A(0); A(1); exit }
//! ```

use abreast_ir::{Builder, Function, Inst, InstKind, Layout, Mode, Op, Step, Unroll, Value};
use rustc_hash::FxHashSet;

use crate::clone::Cloner;
use abreast_analysis::loops::count_iterations;
use abreast_cost::{Model, size};

/// The size that a loop may grow to when a pragma asks.
const REQUESTED_SIZE: usize = 16_000;
/// The same in a shader, where a variable can then live in registers, and where it will stay in memory anyway.
const FOR_REGISTERS: usize = 2000;
const FOR_MEMORY: usize = 600;
/// Of one lane.
const REGISTER_BYTES: u64 = 256;
/// How many times the usual size a loop over a workgroup's stages may have. Each then knows which lanes it pairs.
const STAGES: usize = 4;

/// Takes innermost loops only: the size of an outer one is known once those inside are unrolled and simplified.
pub fn run(function: &mut Function, model: &Model, is_shader: bool) -> bool {
    let mut changed = false;
    for inst in function.all_insts() {
        if let (&InstKind::Loop(hint), &[body]) = (&function[inst].kind, &function[inst].regions[..])
            && let Some(room) = room(function, inst, hint, model, is_shader)
            && let most = 1 + room / size(function, body).saturating_sub(3).max(1)
            && let Some(iterations) = count_iterations(function, inst, most, |_, _| {})
        {
            unroll(function, inst, iterations);
            changed = true;
        }
    }
    changed
}

/// The size that a loop may grow to. A shader's hints are meant for GPUs, and count only as far as the loop gains.
fn room(function: &Function, looping: Inst, hint: Unroll, model: &Model, is_shader: bool) -> Option<usize> {
    let (body, mut has_loop) = (function[looping].regions[0], false);
    function.walk(body, &mut |it| has_loop |= matches!(function[it].kind, InstKind::Loop(_) | InstKind::Foreach(_)));
    let has_barrier = function[body].insts.iter().any(|&it| matches!(function[it].kind, InstKind::Op(Op::Barrier, _)));
    let usual = (!has_loop).then(|| model.loop_size() * if has_barrier { STAGES } else { 1 });
    match hint {
        Unroll::Auto => usual,
        Unroll::Fully if is_shader => usual.max(room_for_gain(function, looping)),
        Unroll::Fully => Some(REQUESTED_SIZE),
        _ => None,
    }
}

/// By what the counters of a loop index, if that is an invocation's variable, a table or a lane.
fn room_for_gain(function: &Function, looping: Inst) -> Option<usize> {
    let (body, mut room) = (function[looping].regions[0], None);
    let is_counter =
        |&(&param, &start): &(&Value, &Value)| function.is_constant(start) && function.ty(param).scalar.is_int();
    let starts = function[body].params.iter().zip(&function[looping].args);
    let mut counted: FxHashSet<Value> = starts.filter(is_counter).map(|(&param, _)| param).collect();
    function.walk(body, &mut |inst| {
        let data = &function[inst];
        let depends_from = |first: usize| data.args.iter().skip(first).any(|arg| counted.contains(arg));
        match &data.kind {
            InstKind::Op(op, _) if op.row().reads_other_lanes() && depends_from(1) => room = room.max(Some(FOR_MEMORY)),
            InstKind::Op(..) if depends_from(0) => counted.extend(&data.results),
            InstKind::Deref(_) if depends_from(1) => {
                let Some((whole, _)) = function.as_deref(function.root(data.args[0])) else { return };
                let is_table = whole.mode == Mode::Constant && matches!(whole.step, Step::Global(_));
                let fits = whole.ty.size(Layout { width: 1, pointer_bytes: 8 }) <= REGISTER_BYTES;
                room = room.max((whole.ty.is_per_lane() || is_table).then_some(if fits {
                    FOR_REGISTERS
                } else {
                    FOR_MEMORY
                }));
            }
            _ => {}
        }
    });
    room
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
