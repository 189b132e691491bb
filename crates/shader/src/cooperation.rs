//! Whether an invocation can tell which others run with it.

use abreast_ir::shader::SystemValue;
use abreast_ir::{Func, Function, InstKind, Mode, Module, Op, Region, Value};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use crate::edit::definitions;
use crate::variables::system_value;

pub fn is_cooperative(module: &Module) -> bool {
    // The functions through which another workgroup's stores may come to be seen.
    let mut polling = EntitySet::new();
    definitions(module).into_iter().any(|func| {
        let function = &module.functions[func];
        if function.body.is_some_and(|body| polls(function, body, &polling)) {
            polling.insert(func);
        }
        uses_other_lanes(function, module, &polling)
    })
}

/// Whether an invocation shares memory with others, waits for them, or looks at its gang.
fn uses_other_lanes(function: &Function, module: &Module, polling: &EntitySet<Func>) -> bool {
    use SystemValue::{EqMask, GeMask, GtMask, Lane, LeMask, LtMask, SubgroupId};
    function.all_insts().into_iter().any(|inst| match &function[inst].kind {
        InstKind::Op(op, _) => {
            matches!(op, Op::Barrier | Op::GangFence | Op::Active)
                || op.is_on_matrices()
                || (op.row().reads_other_lanes() && *op != Op::Width)
        }
        // It may be waiting for another workgroup, which then must not be in the same gang.
        InstKind::Loop(_) => polls(function, function[inst].regions[0], polling),
        InstKind::Deref(deref) => {
            let value = system_value(function, module, function.result(inst));
            deref.mode == Mode::Shared
                || matches!(value, Some(SubgroupId | Lane | EqMask | GeMask | GtMask | LeMask | LtMask))
        }
        _ => false,
    })
}

/// Whether a region has a fence, or uses what an atomic gives.
fn polls(function: &Function, region: Region, polling: &EntitySet<Func>) -> bool {
    let (mut answers, mut polls) = (FxHashSet::<Value>::default(), false);
    function.walk(region, &mut |inst| {
        let data = &function[inst];
        polls |= matches!(data.kind, InstKind::Op(Op::Fence | Op::CompilerFence, _))
            || matches!(data.kind, InstKind::Call(callee) if polling.contains(callee))
            || data.args.iter().any(|arg| answers.contains(arg));
        answers.extend(data.results.iter().filter(|_| matches!(data.kind, InstKind::Atomic { .. })));
    });
    polls
}
