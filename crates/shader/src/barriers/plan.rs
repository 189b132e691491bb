//! Finds what can run once for the workgroup, and where its invocations may part.
//!
//! An *outer* construct stays outside the phases. It is *divergent* if an exit that only some invocations may take
//! leaves it or ends it. Those invocations are *parked*: they skip each phase until the end of the exit's target.

use std::mem;

use abreast_ir::ops::Meaning;
use abreast_ir::{Builder, Function, Inst, InstKind, Mode, Module, Op, Region, Step, Type, Value};
use cranelift_entity::EntitySet;

use super::is_barrier;
use crate::edit::body;
use crate::variables::system_value;

#[derive(Default)]
pub struct Plan {
    holds_barrier: EntitySet<Inst>,
    /// The values, of the outer regions, that may differ within a workgroup.
    varying: EntitySet<Value>,
    divergent: EntitySet<Inst>,
    outer: EntitySet<Inst>,
    hoisted: EntitySet<Inst>,
}

impl Plan {
    /// Changes the function first, so that every outer `if` is uniform and few exits need parking.
    pub fn new(function: &mut Function, module: &Module) -> Plan {
        let mut holds_barrier = EntitySet::new();
        find_barriers(function, body(function), &mut holds_barrier);
        for inst in function.all_insts() {
            if holds_barrier.contains(inst) && function[inst].kind == InstKind::Block {
                wrap_tail(function, inst, &holds_barrier);
            }
        }
        loop {
            let mut solver = Solver {
                function,
                module,
                plan: Plan::default(),
                open: Vec::new(),
                branches: Vec::new(),
                changed: true,
            };
            find_barriers(function, body(function), &mut solver.plan.holds_barrier);
            while mem::take(&mut solver.changed) {
                (solver.plan.outer, solver.plan.hoisted, solver.branches) = Default::default();
                solver.region(body(function), None);
            }
            let Solver { plan, branches, .. } = solver;
            if branches.is_empty() {
                return plan;
            }
            branches.into_iter().for_each(|branch| branch_to_exits(function, branch));
        }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varying.contains(value)
    }

    pub fn is_outer(&self, inst: Inst) -> bool {
        self.outer.contains(inst)
    }

    /// Whether an instruction that is not outer runs once, before the phase that it is in.
    pub fn is_hoisted(&self, inst: Inst) -> bool {
        self.hoisted.contains(inst)
    }

    pub fn is_divergent(&self, construct: Inst) -> bool {
        self.divergent.contains(construct)
    }
}

/// The exits within an instruction that leave it.
pub fn escaping_exits(function: &Function, inst: Inst) -> Vec<(Inst, Inst)> {
    let (mut inside, mut exits) = (vec![inst], Vec::new());
    for &region in &function[inst].regions {
        function.walk(region, &mut |inner| match function[inner].kind {
            InstKind::Exit(target) if !inside.contains(&target) => exits.push((inner, target)),
            InstKind::Block | InstKind::Loop(_) => inside.push(inner),
            _ => {}
        });
    }
    exits
}

fn find_barriers(function: &Function, region: Region, holders: &mut EntitySet<Inst>) -> bool {
    let mut found = false;
    for &inst in &function[region].insts {
        let mut holds = is_barrier(&function[inst].kind);
        function[inst].regions.iter().for_each(|&inner| holds |= find_barriers(function, inner, holders));
        if holds {
            holders.insert(inst);
        }
        found |= holds;
    }
    found
}

/// After a block's last barrier, leaving the block early is a matter within one phase.
fn wrap_tail(function: &mut Function, block: Inst, holds_barrier: &EntitySet<Inst>) {
    let region = function[block].regions[0];
    let start =
        function[region].insts.iter().rposition(|&inst| holds_barrier.contains(inst)).map_or(0, |last| last + 1);
    let exits = function[region].insts[start..].iter().flat_map(|&inst| escaping_exits(function, inst));
    let mut exits: Vec<Inst> = exits.filter(|&(_, target)| target == block).map(|(exit, _)| exit).collect();
    if exits.is_empty() {
        return;
    }
    let tail = function[region].insts.split_off(start);
    exits.extend(tail.last().filter(|&&last| function[last].kind == InstKind::Exit(block)));
    let types: Vec<Type> = function[block].results.iter().map(|&result| function.ty(result)).collect();
    let mut builder = Builder::at_end(function, region);
    let inner = builder.open_block(&types);
    tail.into_iter().for_each(|inst| builder.append(inst));
    let results = builder.close();
    builder.yield_values(&results);
    exits.into_iter().for_each(|exit| function[exit].kind = InstKind::Exit(inner));
}

/// `if %c { A } else { B }` becomes `block { block { if !%c { exit inner }; A; exit outer }; B }`.
fn branch_to_exits(function: &mut Function, branch: Inst) {
    let (condition, [then, otherwise]) = (function[branch].args[0], [0, 1].map(|arm| function[branch].regions[arm]));
    let region = function.new_region(&[]);
    let data = &mut function[branch];
    (data.kind, data.args, data.regions) = (InstKind::Block, Default::default(), [region][..].into());
    let last = function.terminator(then);
    if function[last].kind == InstKind::Yield {
        function[last].kind = InstKind::Exit(branch);
    }
    let [then, otherwise] = [then, otherwise].map(|arm| mem::take(&mut function[arm].insts));
    let mut builder = Builder::at_end(function, region);
    let inner = builder.open_block(&[]);
    let is_false = builder.op(Op::Not, &[condition]);
    builder.exit_if(is_false, inner, &[]);
    then.into_iter().for_each(|inst| builder.append(inst));
    builder.close();
    otherwise.into_iter().for_each(|inst| builder.append(inst));
}

struct Solver<'a> {
    function: &'a Function,
    module: &'a Module,
    plan: Plan,
    /// The outer blocks and loops around the current region.
    open: Vec<Inst>,
    /// The `if`s that hold a barrier although their condition may vary.
    branches: Vec<Inst>,
    changed: bool,
}

impl Solver<'_> {
    fn region(&mut self, region: Region, owner: Option<Inst>) {
        let function = self.function;
        for &inst in &function[region].insts {
            let data = &function[inst];
            match (&data.kind, owner) {
                (InstKind::Yield, Some(owner)) if matches!(function[owner].kind, InstKind::Loop(_)) => {
                    self.flow(&data.args, &function[region].params);
                }
                (InstKind::Yield, Some(owner)) => self.flow(&data.args, &function[owner].results),
                (&InstKind::Exit(target), _) => {
                    self.flow(&data.args, &function[target].results);
                    if self.open.iter().rev().take_while(|&&it| it != target).any(|&it| self.plan.is_divergent(it)) {
                        self.park(target);
                    }
                }
                (kind, _) if kind.is_terminator() || is_barrier(kind) => {}
                _ => self.instruction(inst),
            }
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let (data, exits) = (&self.function[inst], escaping_exits(self.function, inst));
        let is_branch = matches!(data.kind, InstKind::If(_));
        let has_uniform_args = data.args.iter().all(|&arg| self.plan.is_uniform(arg));
        if self.plan.holds_barrier.contains(inst) || (is_branch && has_uniform_args && !exits.is_empty()) {
            self.branches.extend((is_branch && !has_uniform_args).then_some(inst));
            self.construct(inst, is_branch);
        } else if exits.is_empty() && self.is_uniform(inst) {
            self.plan.hoisted.insert(inst);
        } else {
            self.mark(&data.results);
            exits.into_iter().for_each(|(_, target)| self.park(target));
        }
    }

    fn construct(&mut self, inst: Inst, is_branch: bool) {
        let data = &self.function[inst];
        self.plan.outer.insert(inst);
        self.flow(&data.args, &self.function[data.regions[0]].params);
        self.open.extend((!is_branch).then_some(inst));
        data.regions.iter().for_each(|&region| self.region(region, Some(inst)));
        self.open.pop_if(|_| !is_branch);
    }

    /// Whether it, with all that it holds, only computes from what is the same in the whole workgroup.
    fn is_uniform(&self, inst: Inst) -> bool {
        let (function, data) = (self.function, &self.function[inst]);
        let is_repeatable = match &data.kind {
            InstKind::Op(op, _) => {
                matches!(op.row().meaning, Meaning::Lane(_) | Meaning::Approximate(_)) || *op == Op::Width
            }
            InstKind::Deref(deref) => !matches!(deref.step, Step::Local(_)),
            InstKind::Load(_) => match system_value(function, self.module, data.args[0]) {
                Some(value) => value.is_same_in_workgroup(),
                None => function.as_deref(data.args[0]).is_some_and(|(deref, _)| deref.mode == Mode::Constant),
            },
            InstKind::Block | InstKind::Loop(_) | InstKind::If(_) | InstKind::Yield | InstKind::Exit(_) => true,
            _ => false,
        };
        is_repeatable
            && data.args.iter().all(|&arg| self.plan.is_uniform(arg))
            && data.regions.iter().all(|&region| function[region].insts.iter().all(|&inner| self.is_uniform(inner)))
    }

    fn park(&mut self, target: Inst) {
        let first =
            self.open.iter().position(|&construct| construct == target).expect("an exit names an open construct");
        for position in first..self.open.len() {
            let construct = self.open[position];
            self.changed |= !self.plan.is_divergent(construct);
            self.plan.divergent.insert(construct);
            self.mark(&self.function[construct].results);
        }
    }

    fn flow(&mut self, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().zip(to) {
            if !self.plan.is_uniform(from) {
                self.mark(&[to]);
            }
        }
    }

    fn mark(&mut self, values: &[Value]) {
        for &value in values {
            self.changed |= self.plan.is_uniform(value);
            self.plan.varying.insert(value);
        }
    }
}
