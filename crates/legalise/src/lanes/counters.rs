//! Counts in a vector too where a short loop spreads its counter over one. That takes two shuffles before AVX-512.
//!
//! ```text
//! loop (%i) { %v = splat %i; yield add %i, 1 }    =>    loop (%i, %v) { yield (add %i, 1), (add %v, 1) }
//! ```

use abreast_ir::{Builder, Function, Inst, InstKind, Op, Value, Values};
use rustc_hash::FxHashMap;

use crate::emit::Context;

/// In a longer loop the register is worth more.
const MOST_INSTS: usize = 48;

pub fn count_in_vectors(context: &mut Context, function: &mut Function) {
    if context.target.has_mask_registers() || !context.target.isa.is_x86() {
        return;
    }
    let (register_bytes, mut carried) = (context.target.register_bytes(), FxHashMap::<Inst, Value>::default());
    context.rewrite(function, |emit, inst| {
        if let Some(&vector) = carried.get(&inst) {
            return Some(Values::from_elem(vector, 1));
        }
        let (splat, position, step) = spread_counter(emit.function, inst)?;
        let (ty, body) = (emit.ty(emit.function.result(splat)), emit.function[inst].regions[0]);
        let (start, part) =
            (emit.function[inst].args[position], ty.lanes.min(register_bytes / emit.bytes_of(ty.scalar)));
        let (start, param) = (emit.splat(start, part), emit.function.add_param(body, ty.with_lanes(part)));
        emit.function[inst].args.push(start);
        let mut insts = std::mem::take(&mut emit.function[body].insts);
        let (again, mut out) = (insts.pop()?, Builder::at_end(emit.function, body));
        let whole = out.permute(param, param, &Vec::from_iter((0..ty.lanes).map(|lane| lane % part)));
        insts.into_iter().for_each(|inst| out.append(inst));
        let next = out.op_int(Op::Add, param, step);
        out.function[again].args.push(next);
        out.append(again);
        carried.insert(splat, whole);
        None
    });
}

/// In a short loop: the splat of a counter, the counter's position, and its step.
fn spread_counter(function: &Function, looping: Inst) -> Option<(Inst, usize, i64)> {
    let body = *function[looping].regions.first().filter(|_| matches!(function[looping].kind, InstKind::Loop(_)))?;
    let again = Some(&function[function.terminator(body)]).filter(|it| it.kind == InstKind::Yield)?;
    let mut insts = Vec::new();
    function.walk(body, &mut |inst| insts.push(inst));
    let is_short = insts.len() <= MOST_INSTS && !insts.iter().any(|&it| matches!(function[it].kind, InstKind::Loop(_)));
    function[body].insts.iter().filter(|&&it| is_short && function[it].kind == InstKind::Splat).find_map(|&splat| {
        let position = function[body].params.iter().position(|&param| param == function[splat].args[0])?;
        let (Op::Add, &[counter, step]) = function.as_op(again.args[position])? else { return None };
        Some((splat, position, function.as_int(step).filter(|_| counter == function[splat].args[0])?))
    })
}
