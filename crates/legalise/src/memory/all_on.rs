//! Copies a run of stores for the gangs whose mask is all on, as most are. A scatter needs no safe addresses there, and
//! on AMD's processors a store under a mask takes as long as a dozen without.
//!
//! ```text
//! store %p, %x, %on; store %q, %y, %on    =>    if all %on { store %p, %x; store %q, %y } else { … }
//! ```

use abreast_ir::{BranchHint, Builder, Function, Inst, Op, Region, Replacements, Type, Value, Values};

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{LaneAccess, Spread};
use super::private;
use crate::emit::Context;
use crate::facts::prefix_length;

/// The most instructions from the first store of a run to its last.
const MOST_INSTS: usize = 160;
/// The work of a test that is mostly predicted.
const TEST_WORK: f32 = 3.0;

pub fn copy_for_all_on(context: &mut Context, function: &mut Function) {
    if let Some(body) = function.body.filter(|_| !context.target.has_mask_registers()) {
        copy_in(function, context, body, &mut Replacements::default());
    }
}

fn copy_in(function: &mut Function, context: &Context, region: Region, replacements: &mut Replacements) {
    let insts = std::mem::take(&mut function[region].insts);
    let mut rest = &insts[..];
    while let [inst, ..] = *rest {
        replacements.apply(function, inst);
        let Some(mask) = costly_mask(function, context, inst) else {
            function[region].insts.push(inst);
            function[inst]
                .regions
                .clone()
                .into_iter()
                .for_each(|inner| copy_in(function, context, inner, replacements));
            rest = &rest[1..];
            continue;
        };
        let is_plain = |&&inst: &&Inst| function[inst].kind.is_pure() || function[inst].kind.is_access();
        let window = &rest[..rest.iter().take(MOST_INSTS).take_while(is_plain).count()];
        window.iter().for_each(|&inst| replacements.apply(function, inst));
        let last = window.iter().rposition(|&inst| costly_mask(function, context, inst) == Some(mask)).unwrap_or(0);
        copy_run(&mut Builder::at_end(function, region), &rest[..=last], mask, replacements);
        rest = &rest[last + 1..];
    }
}

/// The mask of a store that would be faster without it. Where there is no instruction, the sequence has a test of its own.
fn costly_mask(function: &Function, context: &Context, inst: Inst) -> Option<Value> {
    let target = &context.target;
    let access = LaneAccess::in_function(function, inst).filter(|it| it.stored.is_some() && it.ty.is_vector())?;
    let is_costly = match access.spread {
        _ if private::places(context, function, &access).is_some() => false,
        Spread::Contiguous(_) => {
            target.has_masked_access(access.ty.scalar.bits().div_ceil(8).into())
                && target.timings().masked_access[1] > TEST_WORK
        }
        _ => !function.is_local(access.base),
    };
    (is_costly && may_be_all_on(function, access.mask)).then_some(access.mask)
}

fn may_be_all_on(function: &Function, mut mask: Value) -> bool {
    while let Some((Op::And, &[outer, inner])) =
        function.as_op(mask).filter(|it| prefix_length(function, it.1[it.1.len() - 1]).is_none())
    {
        mask = if function.is_constant(inner) { inner } else { outer };
    }
    !function.is_constant(mask)
        && prefix_length(function, mask).is_none()
        && !matches!(function.as_op(mask), Some((Op::And, _)))
}

fn copy_run(out: &mut Builder, run: &[Inst], mask: Value, replacements: &mut Replacements) {
    let (mut copied, mut made) = (Vec::new(), FxHashSet::<Value>::default());
    for &inst in run {
        let data = &out.function[inst];
        if data.kind.is_pure() && !data.args.iter().any(|arg| made.contains(arg)) {
            out.append(inst);
        } else {
            made.extend(&data.results);
            copied.push(inst);
        }
    }
    let results: Values = copied.iter().flat_map(|&inst| out.function[inst].results.clone()).collect();
    let types: Vec<Type> = results.iter().map(|&it| out.ty(it)).collect();
    out.span = out.function[run[0]].span;
    let (is_all_on, everyone) = (out.op(Op::All, &[mask]), out.int(out.ty(mask), 1));
    out.open_if(is_all_on, BranchHint::None, &types);
    let mut copies = FxHashMap::from_iter([(mask, everyone)]);
    for &inst in &copied {
        let data = out.function[inst].clone();
        let args: Values = data.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
        let types: Vec<Type> = data.results.iter().map(|&it| out.ty(it)).collect();
        out.span = data.span;
        let copy = out.inst(data.kind, &args, &types);
        copies.extend(data.results.iter().copied().zip(out.function[copy].results.clone()));
    }
    out.yield_values(&results.iter().map(|it| copies[it]).collect::<Values>());
    out.open_else();
    copied.iter().for_each(|&inst| out.append(inst));
    out.yield_values(&results);
    results.iter().zip(out.close()).for_each(|(&old, new)| replacements.insert(old, new));
}
