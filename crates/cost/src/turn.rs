//! What one turn of a loop takes.

use abreast_analysis::Shapes;
use abreast_ir::{BranchHint, Function, Inst, InstKind, Op, Step, Value};
use abreast_target::Timing;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Lanes, Model};

/// The work of an instruction where all are scalar, and so none has a pipe to itself.
const ONLY_SCALAR: f32 = 0.75;

/// What an address is a member of.
fn record(function: &Function, address: Value) -> Option<Value> {
    match function.as_deref(address)? {
        (deref, &[parent]) if matches!(deref.step, Step::Member(_)) => record(function, parent).or(Some(parent)),
        (deref, &[parent, index]) if deref.step == Step::Element && function.is_constant(index) => {
            record(function, parent)
        }
        _ => None,
    }
}

/// Its work, or that which could be done while it waits for the turn before. With one lane, it is scalar code.
pub fn turn(function: &Function, shapes: &Shapes, model: &Model, looping: Inst, lanes: Lanes) -> f32 {
    let (body, timings) = (function[looping].regions[0], model.timings);
    let (mut work, mut has_test, mut latencies) = (0.0, false, Vec::new());
    let mut records = FxHashSet::default();
    function.walk(body, &mut |inst| {
        let data = &function[inst];
        let is_float = data.results.iter().any(|&result| function.ty(result).scalar.is_float());
        let timing = match data.kind {
            InstKind::If(hint) if !shapes.is_uniform(data.args[0]) => {
                // Scalar code mispredicts the branches that lanes part at. The first is taken for the loop's test.
                let is_erratic = hint == BranchHint::None && std::mem::replace(&mut has_test, true);
                let masks = 3 * lanes.count.div_ceil(model.one_register().count);
                let work = if lanes.count > 1 {
                    masks as f32
                } else if is_erratic {
                    timings.branch
                } else {
                    ONLY_SCALAR
                };
                Timing { work, latency: 0 }
            }
            // The members of a record come with one access by each lane.
            InstKind::Load(_)
                if lanes.count > 1
                    && let Some(record) = record(function, data.args[0])
                    && !records.insert(record) =>
            {
                Timing { work: (lanes.count / 4) as f32, ..model.of(function, shapes, inst, lanes) }
            }
            _ if lanes.count > 1 => model.of(function, shapes, inst, lanes),
            InstKind::Op(op, _) if op.row().may_trap || matches!(op, Op::FDiv | Op::Sqrt) => timings.divide,
            InstKind::Op(..) if is_float => timings.float,
            InstKind::Op(..) | InstKind::If(_) | InstKind::Store(_) => Timing { work: ONLY_SCALAR, latency: 1 },
            InstKind::Load(_) => timings.load,
            _ => Timing { work: 0.0, latency: 0 },
        };
        work += timing.work;
        latencies.push((inst, timing.latency));
    });
    let wait = |(&param, next): (&Value, &Value)| {
        let mut ready_at = FxHashMap::from_iter([(param, 0)]);
        for &(inst, latency) in &latencies {
            let start = function[inst].args.iter().filter_map(|arg| ready_at.get(arg)).copied().max();
            ready_at.extend(function[inst].results.iter().filter_map(|&result| Some((result, start? + latency))));
        }
        ready_at.get(next).copied()
    };
    let wait = function[body].params.iter().zip(&function[function.terminator(body)].args).filter_map(wait).max();
    work.max((wait.unwrap_or(0) * timings.pipes) as f32)
}
