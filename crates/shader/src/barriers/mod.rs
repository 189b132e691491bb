//! Splits a workgroup's code at its barriers into phases, each a `foreach` over the invocations.
//!
//! ```text
//! loop (%k, %sum) {                    loop (%k) {
//!     A; barrier; B; barrier     =>        foreach { A }
//!     yield %k + 1, %next                  foreach { %sum = load frame[gang]; B; store frame[gang], %next }
//! }                                        yield %k + 1
//!                                      }
//! ```
//!
//! What is the same in the whole workgroup is computed between the phases, once. Other values that cross a barrier
//! are computed again if that is cheap, and otherwise kept in a frame for each gang. In a workgroup of one gang a
//! barrier just goes.

pub mod calls;
mod frames;
mod plan;
mod split;

use abreast_ir::{Builder, Function, InstKind, Module, Op, Type, Unroll, rewrite};
use abreast_passes::Shapes;

use crate::edit::{body, detach_body};

pub fn run(function: &mut Function, module: &mut Module, invocations: u32) {
    if invocations <= module.layout().width {
        rewrite(function, |builder, inst| is_barrier(&builder.function[inst].kind).then(Default::default));
    }
    let has_barrier = function.all_insts().into_iter().any(|inst| is_barrier(&function[inst].kind));
    let (block, body) = (detach_body(function), body(function));
    let mut builder = Builder::at_end(function, body);
    if has_barrier {
        builder.append(block);
        builder.return_values(&[]);
        let plan = plan::Plan::new(function, module);
        let shapes = Shapes::in_module(function, module);
        let split = split::run(function, &plan, invocations);
        frames::run(function, module, &plan, &shapes, split, invocations);
    } else {
        open_phase(&mut builder, invocations);
        builder.append(block);
        builder.close();
        builder.return_values(&[]);
    }
}

fn is_barrier(kind: &InstKind) -> bool {
    matches!(kind, InstKind::Op(Op::Barrier, _))
}

fn open_phase(builder: &mut Builder, invocations: u32) {
    let (start, end) = (builder.int(Type::I32, 0), builder.int(Type::I32, invocations.into()));
    builder.open_foreach(start, end, Unroll::Never);
}
