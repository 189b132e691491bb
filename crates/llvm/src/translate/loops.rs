//! Which loops LLVM may unroll.

use abreast_ir::{Function, InstKind, Linkage, Op, Region, Unroll};

/// A loop over vectors that counts by one mostly walks a few channels or neighbours. It has been unrolled already if
/// its count is known, and unrolling it otherwise only adds tests. An entry point's outermost loop is not of those.
pub fn unrolling(function: &Function, body: Region, wish: Unroll, is_nested: bool) -> Unroll {
    let is_inner = is_nested || function.linkage != Linkage::Exported;
    let is_short = || is_inner && has_vectors(function, body) && !steps_by_gangs(function, body);
    if wish == Unroll::Auto && is_short() { Unroll::Never } else { wish }
}

fn has_vectors(function: &Function, region: Region) -> bool {
    function[region].insts.iter().map(|&inst| &function[inst]).any(|data| {
        data.args.iter().any(|&argument| function.ty(argument).is_vector())
            || data.regions.iter().any(|&inner| has_vectors(function, inner))
    })
}

fn steps_by_gangs(function: &Function, body: Region) -> bool {
    let next = &function[function.terminator(body)];
    let steps = |(&counter, &next)| match function.as_op(next) {
        Some((Op::Add, &[from, step])) => from == counter && function.as_int(step).is_some_and(|step| step >= 4),
        _ => false,
    };
    next.kind == InstKind::Yield && function[body].params.iter().zip(&next.args).any(steps)
}
