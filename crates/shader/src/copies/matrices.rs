//! Lets the operations on matrices work in place, where SPIR-V has them go through values.
//!
//! ```text
//! shader copy %t, %c; multiply_matrices %u, %a, %b, %t; shader copy %c, %u    =>    multiply_matrices %c, %a, %b, %c
//! ```
//!
//! Unlike `forward.rs` it takes each copy by itself, since an unrolled loop uses one variable for many.

use abreast_ir::{Function, Inst, InstKind, Op, Region, Value, Values, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

use super::COPY;
use crate::edit::body;

pub fn run(function: &mut Function) -> bool {
    let is_on_matrices = |inst: Inst| matches!(function[inst].kind, InstKind::Op(op, _) if op.is_on_matrices());
    if !function.all_insts().into_iter().any(is_on_matrices) {
        return false;
    }
    read_sources(function, body(function), &mut FxHashMap::default());
    drop_unread_copies(function);
    write_destinations(function);
    true
}

/// Whether an instruction gives all of what its first argument leads to new contents.
pub fn overwrites(kind: &InstKind) -> bool {
    matches!(kind, InstKind::Op(Op::LoadMatrix | Op::MultiplyMatrices, _) | &COPY)
}

/// The arguments through which it only reads a whole value.
fn read_positions(function: &Function, inst: Inst) -> &'static [usize] {
    match function[inst].kind {
        InstKind::Op(Op::MultiplyMatrices, _) => &[1, 2, 3],
        InstKind::Op(Op::StoreMatrix, _) => &[0],
        COPY => &[1],
        _ => &[],
    }
}

/// The destination and the source of a copy between local variables of one type.
fn as_plain_copy(function: &Function, inst: Inst) -> Option<(Value, Value)> {
    let (&COPY, &[to, from, is_valid]) = (&function[inst].kind, &function[inst].args[..]) else { return None };
    let [to_type, from_type] = [to, from].map(|it| function.as_deref(it).map(|(deref, _)| &deref.ty));
    let are_local = [to, from].iter().all(|&it| function.is_local(function.root(it)));
    (are_local && to_type == from_type && function.as_bits(is_valid) == Some(1)).then_some((to, from))
}

/// `sources` has the variables that still equal what they were copied from.
fn read_sources(function: &mut Function, region: Region, sources: &mut FxHashMap<Value, Value>) {
    for inst in function[region].insts.clone() {
        for &at in read_positions(function, inst) {
            let arg = &mut function[inst].args[at];
            *arg = sources.get(arg).copied().unwrap_or(*arg);
        }
        let mut forget = |function: &Function, inst: Inst| {
            let only_reads = matches!(function[inst].kind, InstKind::Deref(_) | InstKind::Load(_));
            for (at, &arg) in function[inst].args.iter().enumerate().filter(|_| !only_reads) {
                if function.as_deref(arg).is_some() && !read_positions(function, inst).contains(&at) {
                    sources.retain(|&to, &mut from| ![to, function.root(from)].contains(&function.root(arg)));
                }
            }
        };
        forget(function, inst);
        let regions = function[inst].regions.clone();
        regions.iter().for_each(|&inner| function.walk(inner, &mut |it| forget(function, it)));
        regions.into_iter().for_each(|inner| read_sources(function, inner, &mut sources.clone()));
        let is_of_another = |&(to, from): &(Value, Value)| function.is_local(to) && to != function.root(from);
        sources.extend(as_plain_copy(function, inst).filter(is_of_another));
    }
}

/// The variables that are used in any other way than to be overwritten, by the instructions that count.
fn read_variables(function: &Function, counts: impl Fn(Inst, usize) -> bool) -> FxHashSet<Value> {
    let mut read = FxHashSet::default();
    for inst in function.all_insts().into_iter().filter(|&it| !matches!(function[it].kind, InstKind::Deref(_))) {
        let args = function[inst].args.iter().enumerate().skip(overwrites(&function[inst].kind).into());
        read.extend(args.filter(|&(at, _)| counts(inst, at)).map(|(_, &arg)| function.root(arg)));
    }
    read
}

fn drop_unread_copies(function: &mut Function) {
    let read = read_variables(function, |_, _| true);
    rewrite(function, |builder, inst| {
        let (to, _) = as_plain_copy(builder.function, inst)?;
        (!read.contains(&builder.function.root(to))).then(Values::new)
    });
}

/// Where a variable only ever takes a result to the copy that follows, the operation takes the copy's place.
fn write_destinations(function: &mut Function) {
    let mut regions = vec![body(function)];
    regions.extend(function.all_insts().into_iter().flat_map(|inst| function[inst].regions.clone()));
    let mut writers = FxHashMap::default();
    for region in regions {
        let effects = function[region].insts.iter().copied().filter(|&it| !function[it].kind.is_pure());
        for pair in effects.collect::<Vec<_>>().windows(2) {
            let (writer, from) = (&function[pair[0]], as_plain_copy(function, pair[1]).map(|(_, from)| from));
            if overwrites(&writer.kind)
                && writer.kind != COPY
                && from == Some(writer.args[0])
                && function.is_local(writer.args[0])
            {
                writers.insert(pair[1], pair[0]);
            }
        }
    }
    let read = read_variables(function, |inst, _| !writers.contains_key(&inst));
    writers.retain(|&copy, _| !read.contains(&function[copy].args[1]));
    let moved: FxHashSet<Inst> = writers.values().copied().collect();
    let originals: FxHashMap<Inst, _> = writers.iter().map(|(&copy, &it)| (copy, function[it].clone())).collect();
    rewrite(function, |builder, inst| {
        if let Some(writer) = originals.get(&inst) {
            let args = [&builder.function[inst].args[..1], &writer.args[1..]].concat();
            builder.span = writer.span;
            builder.inst(writer.kind.clone(), &args, &[]);
        }
        (originals.contains_key(&inst) || moved.contains(&inst)).then(Values::new)
    });
}
