//! Gathers the instructions of the outer regions into phases.
//!
//! A parameter or result of an outer construct that varies moves to a variable, its *home*. Uses of it are left for
//! `frames.rs` to mend, with those of the other values that cross from phase to phase.

use std::mem;

use abreast_ir::{BranchHint, Builder, Function, Inst, InstKind, MemType, Op, Region, Type, Value, Values};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::plan::{Plan, escaping_exits};
use super::{is_barrier, open_phase};
use crate::edit::body;

pub struct Split {
    pub homes: FxHashMap<Value, Value>,
    /// The one variable outside the phases that belongs to the workgroup, and not to each gang.
    pub is_running: Value,
}

/// What `parked` holds for an invocation that is not.
const RUNNING: i64 = 0;

pub fn run(function: &mut Function, plan: &Plan, invocations: u32) -> Split {
    let (body, declarations, pending) = (body(function), function.new_region(&[]), function.new_region(&[]));
    let outer: Vec<Inst> = function.all_insts().into_iter().filter(|&inst| plan.is_outer(inst)).collect();
    let carried = |&inst: &Inst| [&function[inst].results[..], &function[function[inst].regions[0]].params].concat();
    let varying: Vec<Value> = outer.iter().flat_map(carried).filter(|&value| !plan.is_uniform(value)).collect();

    let mut builder = Builder::at_end(function, declarations);
    let homes =
        varying.into_iter().map(|value| (value, builder.local(MemType::value(builder.ty(value)).per_lane()))).collect();
    let (parked, is_running) =
        (builder.local(MemType::value(Type::I32).per_lane()), builder.local(MemType::value(Type::BOOL)));
    let mut splitter = Splitter { function, plan, invocations, homes, parked, is_running, pending, open: Vec::new() };
    if outer.iter().any(|&inst| plan.is_divergent(inst)) {
        splitter.set_parked(pending, RUNNING);
    }
    splitter.region(body, None);

    let homes = splitter.homes;
    for inst in outer {
        let region = function[inst].regions[0];
        function[inst].results.retain(|value| !homes.contains_key(value));
        function[region].params.retain(|value| !homes.contains_key(value));
    }
    let declarations = mem::take(&mut function[declarations].insts);
    function[body].insts.splice(0..0, declarations);
    Split { homes, is_running }
}

/// What `parked` holds for an invocation that waits at the end of a construct.
fn label(construct: Inst) -> i64 {
    construct.index() as i64 + 1
}

struct Splitter<'a> {
    function: &'a mut Function,
    plan: &'a Plan,
    invocations: u32,
    homes: FxHashMap<Value, Value>,
    /// A variable of each invocation.
    parked: Value,
    /// A variable of the workgroup: whether any invocation is not parked.
    is_running: Value,
    /// The instructions of the phase that is being gathered.
    pending: Region,
    /// The outer blocks and loops around the current region.
    open: Vec<Inst>,
}

impl Splitter<'_> {
    fn region(&mut self, region: Region, owner: Option<Inst>) {
        for inst in mem::take(&mut self.function[region].insts) {
            let kind = self.function[inst].kind.clone();
            let is_local = self.function[inst].results.first().is_some_and(|&result| self.function.is_local(result));
            if is_barrier(&kind) {
                self.end_phase(region);
            } else if kind.is_terminator() {
                self.terminator(region, owner, inst);
            } else if self.plan.is_outer(inst) {
                self.construct(region, inst);
            } else if self.plan.is_hoisted(inst) || is_local {
                self.function[region].insts.push(inst);
            } else {
                self.function[self.pending].insts.push(inst);
                if !escaping_exits(self.function, inst).is_empty() {
                    self.end_phase_and_poll(region);
                }
            }
        }
    }

    fn construct(&mut self, region: Region, inst: Inst) {
        let (regions, is_branch) =
            (self.function[inst].regions.clone(), matches!(self.function[inst].kind, InstKind::If(_)));
        if !is_branch {
            self.pass(self.pending, inst, &self.function[regions[0]].params.clone());
        }
        self.end_phase(region);
        self.function[region].insts.push(inst);
        self.open.extend((!is_branch).then_some(inst));
        regions.into_iter().for_each(|inner| self.region(inner, Some(inst)));
        self.open.pop_if(|_| !is_branch);
        // Nothing follows the block that stands for the function.
        if self.plan.is_divergent(inst) && !self.open.is_empty() {
            self.wake(region, inst);
            if self.open.last().is_some_and(|&around| self.plan.is_divergent(around)) {
                self.end_phase_and_poll(region);
            }
        }
    }

    fn terminator(&mut self, region: Region, owner: Option<Inst>, inst: Inst) {
        let receivers = match (&self.function[inst].kind, owner) {
            (InstKind::Yield, Some(owner)) if matches!(self.function[owner].kind, InstKind::Loop(_)) => {
                &self.function[region].params
            }
            (InstKind::Yield, Some(target)) | (&InstKind::Exit(target), _) => &self.function[target].results,
            _ => &Values::new(),
        };
        self.pass(self.pending, inst, &receivers.clone());
        if let InstKind::Exit(target) = self.function[inst].kind
            && self.open.iter().rev().take_while(|&&it| it != target).any(|&it| self.plan.is_divergent(it))
        {
            // Those that wait on the way must still be woken.
            self.set_parked(self.pending, label(target));
            self.function[inst].kind = InstKind::Exit(self.innermost());
        }
        self.end_phase(region);
        self.function[region].insts.push(inst);
    }

    fn innermost(&self) -> Inst {
        *self.open.last().expect("the function's block is open")
    }

    /// Stores, at the end of `region`, those arguments of `inst` whose receivers have homes, and takes them from it.
    fn pass(&mut self, region: Region, inst: Inst, receivers: &[Value]) {
        let args = mem::take(&mut self.function[inst].args);
        let mut builder = Builder::at_end(self.function, region);
        let mut stores = Vec::new();
        for (position, arg) in args.into_iter().enumerate() {
            match receivers.get(position).and_then(|receiver| self.homes.get(receiver)) {
                // All are read before any is written, for a loop that swaps its parameters.
                Some(&home) => stores.push((home, self.homes.get(&arg).map_or(arg, |&from| builder.load(from)))),
                None => builder.function[inst].args.push(arg),
            }
        }
        stores.into_iter().for_each(|(home, value)| builder.store(home, value));
    }

    fn set_parked(&mut self, region: Region, state: i64) {
        let mut builder = Builder::at_end(self.function, region);
        let state = builder.int(Type::I32, state);
        builder.store(self.parked, state);
    }

    fn end_phase(&mut self, region: Region) {
        let insts = mem::take(&mut self.function[self.pending].insts);
        if insts.is_empty() {
            return;
        }
        let exits: Vec<(Inst, Inst)> = insts.iter().flat_map(|&inst| escaping_exits(self.function, inst)).collect();
        let mut builder = Builder::at_end(self.function, region);
        open_phase(&mut builder, self.invocations);
        let (phase, inside) = (builder.open_block(&[]), builder.region());
        if self.open.iter().any(|&construct| self.plan.is_divergent(construct)) {
            let state = builder.load(self.parked);
            let is_parked = builder.op_int(Op::Ne, state, RUNNING);
            builder.exit_if(is_parked, phase, &[]);
        }
        insts.into_iter().for_each(|inst| builder.append(inst));
        builder.close();
        builder.close();
        if !exits.is_empty() {
            self.park_at_exits(inside, phase, &exits);
        }
    }

    /// Makes each of `exits` park its invocations, and leave only the phase.
    fn park_at_exits(&mut self, region: Region, phase: Inst, exits: &[(Inst, Inst)]) {
        for inst in self.function[region].insts.clone() {
            self.function[inst].regions.clone().into_iter().for_each(|inner| self.park_at_exits(inner, phase, exits));
        }
        let last = self.function.terminator(region);
        if let Some(&(exit, target)) = exits.iter().find(|(exit, _)| *exit == last) {
            self.function[region].insts.pop();
            self.pass(region, exit, &self.function[target].results.clone());
            self.set_parked(region, label(target));
            Builder::at_end(self.function, region).exit(phase, &[]);
        }
    }

    /// Ends the phase, and leaves the innermost construct if every invocation is parked.
    fn end_phase_and_poll(&mut self, region: Region) {
        let [no, yes] = [0, 1].map(|bits| self.function.constant(Type::BOOL, bits));
        Builder::at_end(self.function, region).store(self.is_running, no);
        Builder::at_end(self.function, self.pending).store(self.is_running, yes);
        self.end_phase(region);
        let innermost = self.innermost();
        let mut builder = Builder::at_end(self.function, region);
        let is_running = builder.load(self.is_running);
        let is_idle = builder.op(Op::Not, &[is_running]);
        builder.exit_if(is_idle, innermost, &[]);
    }

    fn wake(&mut self, region: Region, construct: Inst) {
        let mut builder = Builder::at_end(self.function, region);
        open_phase(&mut builder, self.invocations);
        let (state, running) = (builder.load(self.parked), builder.int(Type::I32, RUNNING));
        let waits_here = builder.op_int(Op::Eq, state, label(construct));
        builder.open_if(waits_here, BranchHint::None, &[]);
        builder.store(self.parked, running);
        builder.close();
        builder.close();
    }
}
