//! Reads an aggregate where it is, in place of a copy that nothing writes.
//!
//! ```text
//! %t = local; shader copy %t, %p, %ok; %x = load %t[%i]    =>    %x = if %ok { load %p[%i] } else { 0 }
//! ```

use std::ops::Range;

use abreast_analysis::{Objects, Overlap};
use abreast_ir::{Builder, Function, Inst, InstKind, Mode, Module, Op, Region, Step, Value, Values, rewrite};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{COPY, load_as};
use crate::edit::{body, guarded, result_types};

/// Each sweep shortens every chain of copies.
const MOST_SWEEPS: usize = 16;

pub fn run(function: &mut Function, module: &Module) -> bool {
    let has_copy = function.all_insts().into_iter().any(|inst| function[inst].kind == COPY);
    has_copy && (0..MOST_SWEEPS).take_while(|_| sweep(function, module)).count() > 0
}

fn sweep(function: &mut Function, module: &Module) -> bool {
    let mut survey = Survey::default();
    survey.region(function, module, body(function));
    let objects = Objects::of(function);
    // The copy that each variable is read through, and the copies that go.
    let (mut forwarded, mut dropped) = (FxHashMap::default(), FxHashSet::default());
    for &(copy, region) in &survey.copies {
        let (to, from) = (function[copy].args[0], function[copy].args[1]);
        let Some(uses) = survey.variables.get(&function.root(to)).filter(|uses| !uses.escapes) else { continue };
        if uses.reads.is_empty() {
            dropped.insert(copy);
        } else if function.is_local(to)
            && uses.writes == 1
            && to != function.root(from)
            && !forwarded.contains_key(&function.root(from))
            && survey.is_unchanged(function, &objects, copy, region, &uses.reads)
        {
            forwarded.insert(to, copy);
            dropped.insert(copy);
        }
    }
    rewrite(function, |builder, inst| {
        if dropped.contains(&inst) {
            return Some(Values::new());
        }
        let position = read_position(builder.function, inst)?;
        let address = builder.function[inst].args[position];
        let copy = *forwarded.get(&builder.function.root(address))?;
        let (from, is_valid) = (builder.function[copy].args[1], builder.function[copy].args[2]);
        let address = same_part(builder, address, from);
        if builder.function[inst].kind == COPY {
            let both = builder.op(Op::And, &[builder.function[inst].args[2], is_valid]);
            let is_sure =
                [builder.function[inst].args[2], is_valid].iter().all(|&it| builder.function.as_bits(it) == Some(1));
            builder.function[inst].args[1..].copy_from_slice(&[address, if is_sure { is_valid } else { both }]);
            return None;
        }
        let types = result_types(builder, inst);
        Some(guarded(builder, is_valid, &types, |builder| [load_as(builder, address, types[0].scalar)][..].into()))
    })
}

/// Which argument an instruction reads through.
fn read_position(function: &Function, inst: Inst) -> Option<usize> {
    match function[inst].kind {
        InstKind::Load(_) => Some(0),
        COPY if function.as_bits(function[inst].args[2]) != Some(0) => Some(1),
        _ => None,
    }
}

/// The part of `whole` that `part` is of its variable.
fn same_part(builder: &mut Builder, part: Value, whole: Value) -> Value {
    match builder.function.as_deref(part).map(|(deref, args)| (deref.step.clone(), Values::from_slice(args))) {
        Some((Step::Member(member), args)) => {
            let parent = same_part(builder, args[0], whole);
            builder.member(parent, member)
        }
        Some((Step::Element, args)) => {
            let parent = same_part(builder, args[0], whole);
            builder.element(parent, args[1])
        }
        _ => whole,
    }
}

#[derive(Default)]
struct Uses {
    /// When they happen.
    reads: Vec<u32>,
    writes: usize,
    escapes: bool,
}

/// Times count instructions in the order of the text.
#[derive(Default)]
struct Survey {
    now: u32,
    /// Of each instruction, with all that it holds.
    times: SecondaryMap<Inst, Range<u32>>,
    variables: FxHashMap<Value, Uses>,
    copies: Vec<(Inst, Region)>,
    /// What may write, or show another's writes.
    effects: Vec<Inst>,
}

impl Survey {
    fn region(&mut self, function: &Function, module: &Module, region: Region) {
        for &inst in &function[region].insts {
            let (data, start) = (&function[inst], self.now);
            self.now += 1;
            let is_routine = matches!(data.kind, InstKind::Call(callee) if module.functions[callee].body.is_none());
            self.effects.extend((data.kind.has_effect() && !is_routine).then_some(inst));
            self.copies.extend((data.kind == COPY).then_some((inst, region)));
            for (position, &arg) in data.args.iter().enumerate().filter(|&(_, &arg)| function.as_deref(arg).is_some()) {
                let Some(uses) = self.variables.get_mut(&function.root(arg)) else { continue };
                match (&data.kind, position) {
                    _ if read_position(function, inst) == Some(position) => uses.reads.push(start),
                    (InstKind::Store(_) | &COPY, 0) => uses.writes += 1,
                    (InstKind::Deref(deref), _) if matches!(deref.step, Step::Member(_) | Step::Element) => {}
                    (&COPY, _) => {}
                    _ => uses.escapes = true,
                }
            }
            self.variables
                .extend(data.results.iter().filter(|&&it| function.is_local(it)).map(|&it| (it, Uses::default())));
            data.regions.iter().for_each(|&inner| self.region(function, module, inner));
            self.times[inst] = start..self.now;
        }
    }

    /// Whether the reads all follow a copy in its region, and its source stays as it is until the last.
    fn is_unchanged(&self, function: &Function, objects: &Objects, copy: Inst, region: Region, reads: &[u32]) -> bool {
        let (insts, from, start) = (&function[region].insts, function[copy].args[1], self.times[copy].end);
        let holder = insts.get(insts.partition_point(|&inst| self.times[inst].end <= reads[reads.len() - 1]));
        let Some(end) = holder.filter(|_| reads[0] >= start).map(|&inst| self.times[inst].end) else { return false };
        let is_private = self.variables.get(&function.root(from)).is_some_and(|uses| !uses.escapes);
        let spares_it = |&inst: &Inst| match function[inst].kind {
            InstKind::Store(_) | COPY => objects.overlap(function, function[inst].args[0], from) == Overlap::Never,
            _ => is_private,
        };
        let [first, last] =
            [start, end].map(|time| self.effects.partition_point(|&inst| self.times[inst].start < time));
        function.as_deref(from).is_some_and(|(it, _)| it.mode == Mode::Constant)
            || self.effects[first..last].iter().all(spares_it)
    }
}
