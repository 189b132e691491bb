//! Constructs: those that are not needed, results that are known, and short branches as selects.

use std::mem;

use abreast_ir::{BranchHint, Form, Inst, InstKind, Op, Region, Value, ValueDef, Values};

use super::Simplifier;

/// The most pure instructions in an arm that becomes a select.
const FLATTENED_ARM: usize = 4;

impl Simplifier<'_> {
    pub(super) fn construct(&mut self, inst: Inst) {
        let data = &self.function[inst];
        let regions = data.regions.clone();
        match data.kind {
            InstKind::If(_) => return self.branch(inst),
            InstKind::Block => {
                let last = self.function.terminator(regions[0]);
                if self.function[last].kind == InstKind::Exit(inst) {
                    self.function[last].kind = InstKind::Yield;
                }
                if self.joins.edges(inst).iter().all(|&edge| edge == last) {
                    return self.dissolve(inst, regions[0]);
                }
                self.lift_guards(inst, regions[0]);
                if self.is_terminated() {
                    return;
                }
            }
            InstKind::Loop(_) => self.drop_invariant_params(inst, regions[0]),
            _ => {}
        }
        self.region(regions[0]);
        let last = self.function.terminator(regions[0]);
        if matches!(self.function[inst].kind, InstKind::Loop(_)) && self.function[last].kind != InstKind::Yield {
            // It never repeats: the next run can treat it as a block.
            let (params, initial) =
                (mem::take(&mut self.function[regions[0]].params), self.function[inst].args.clone());
            self.replace_all(&params, &initial);
            (self.function[inst].kind, self.function[inst].args) = (InstKind::Block, Values::new());
            let mut inner = Vec::new();
            self.function.walk(regions[0], &mut |it| inner.push(it));
            inner.into_iter().for_each(|it| self.replacements.apply(self.function, it));
        }
        self.finish(inst);
    }

    /// Moves before a block the exits at its start that lead past it, such as a loop's own test. No lane waits there yet.
    fn lift_guards(&mut self, block: Inst, region: Region) {
        let (function, joins) = (&*self.function, &self.joins);
        let outermost =
            |&edge: &Inst| std::iter::successors(Some(edge), |&it| joins.parent(it).filter(|&it| it != block)).last();
        let first_edge = joins.edges(block).first().and_then(outermost).filter(|_| self.module.form == Form::Lane);
        let declares = |inst: Inst| function[inst].results.first().is_some_and(|&it| function.is_local(it));
        let insts = &function[region].insts;
        let Some(end) = insts.iter().position(|&inst| Some(inst) == first_edge) else { return };
        let end = insts[..end].iter().position(|&inst| declares(inst)).unwrap_or(end);
        let leaves = |&arm: &Region| matches!(function[function.terminator(arm)].kind, InstKind::Exit(_));
        let is_guard =
            |&inst: &Inst| matches!(function[inst].kind, InstKind::If(_)) && function[inst].regions.iter().any(leaves);
        if let Some(last) = insts[..end].iter().rposition(is_guard) {
            let lifted: Vec<Inst> = self.function[region].insts.drain(..=last).collect();
            lifted.into_iter().for_each(|inst| self.visit(inst));
        }
    }

    /// Runs a region in the place of its construct.
    fn dissolve(&mut self, construct: Inst, region: Region) {
        for inst in mem::take(&mut self.function[region].insts) {
            if self.function[inst].kind == InstKind::Yield {
                self.replacements.apply(self.function, inst);
                let (results, values) = (self.function[construct].results.clone(), self.function[inst].args.clone());
                self.replace_all(&results, &values);
            } else {
                self.visit(inst);
            }
        }
    }

    fn drop_invariant_params(&mut self, looping: Inst, body: Region) {
        let last = self.function.terminator(body);
        if self.function[last].kind != InstKind::Yield {
            return;
        }
        for (position, param) in self.function[body].params.clone().into_iter().enumerate() {
            let next = self.replacements.resolve(self.function[last].args[position]);
            let initial = self.function[looping].args[position];
            if next == param || next == initial {
                self.replacements.insert(param, initial);
            }
        }
    }

    fn branch(&mut self, inst: Inst) {
        if let Some((Op::Not, &[inverse])) = self.function.as_op(self.function[inst].args[0])
            && self.function[inst].kind != InstKind::If(BranchHint::Coherent)
            && self.function[inst].regions.iter().any(|&arm| self.function[arm].insts.len() == 1)
        {
            let data = &mut self.function[inst];
            data.args[0] = inverse;
            data.regions.swap(0, 1);
            data.kind = InstKind::If(match data.kind {
                InstKind::If(BranchHint::Rare) => BranchHint::Likely,
                InstKind::If(BranchHint::Likely) => BranchHint::Rare,
                InstKind::If(hint) => hint,
                _ => BranchHint::None,
            });
        }
        let data = &self.function[inst];
        let (condition, arms) = (data.args[0], [data.regions[0], data.regions[1]]);
        if let Some(taken) = self.function.as_bits(condition) {
            return self.dissolve(inst, arms[usize::from(taken == 0)]);
        }
        let yields = arms.map(|arm| self.function[self.function.terminator(arm)].kind == InstKind::Yield);
        // What follows an exit is as good as its `else`. `then` runs first, so it moves only past a bare exit.
        let staying = match yields {
            [false, true] => Some(1),
            [true, false] if self.function[arms[1]].insts.len() == 1 => Some(0),
            _ => None,
        };
        let is_bare_guard = |&staying: &usize| self.function[arms[staying]].insts.len() == 1 && data.results.is_empty();
        if let Some(staying) = staying.filter(|it| !is_bare_guard(it)) {
            let (empty, end) =
                (self.function.new_region(&[]), self.function.new_inst(InstKind::Yield, &[], &[], self.span));
            self.function[empty].insts.push(end);
            let guard = self.function.new_inst(self.function[inst].kind.clone(), &[condition], &[], self.span);
            self.function[guard].regions = self.function[inst].regions.clone();
            self.function[guard].regions[staying] = empty;
            self.region(arms[1 - staying]);
            self.out.push(guard);
            return self.dissolve(inst, arms[staying]);
        }
        arms.into_iter().for_each(|arm| self.region(arm));
        if self.module.form == Form::Lane && arms.iter().all(|&arm| self.is_short_and_pure(arm)) {
            self.flatten(inst, condition, arms);
        } else {
            self.finish(inst);
        }
    }

    fn is_short_and_pure(&self, arm: Region) -> bool {
        let Some((&last, rest)) = self.function[arm].insts.split_last() else { return false };
        let is_cheap = |&inst: &Inst| match self.function[inst].kind {
            InstKind::Op(Op::FDiv | Op::Sqrt | Op::Ldexp | Op::Fma, _) => false,
            InstKind::Op(op, _) => op.row().is_pure() && !op.row().may_trap && !op.row().reads_other_lanes(),
            ref kind => kind.is_pure(),
        };
        self.function[last].kind == InstKind::Yield && rest.len() <= FLATTENED_ARM && rest.iter().all(is_cheap)
    }

    fn flatten(&mut self, inst: Inst, condition: Value, arms: [Region; 2]) {
        let [if_true, if_false] = arms.map(|arm| {
            let mut insts = mem::take(&mut self.function[arm].insts);
            let last = insts.pop().expect("a finished region ends in a terminator");
            for inst in insts {
                // It now runs where it may overflow.
                if let InstKind::Op(_, flags) = &mut self.function[inst].kind {
                    *flags = flags.without_promises();
                }
                self.visit(inst);
            }
            self.replacements.apply(self.function, last);
            self.function[last].args.clone()
        });
        for (position, result) in self.function[inst].results.clone().into_iter().enumerate() {
            let chosen =
                self.op(Op::Select, &[condition, if_true[position], if_false[position]], self.function.ty(result));
            self.replacements.insert(result, chosen);
        }
    }

    /// Places a construct whose regions are done.
    fn finish(&mut self, inst: Inst) {
        let mut edges = self.edges.remove(&inst).unwrap_or_default();
        let data = &self.function[inst];
        if !matches!(data.kind, InstKind::Loop(_)) {
            let ends = data.regions.iter().map(|&region| self.function.terminator(region));
            edges.extend(ends.filter(|&end| self.function[end].kind == InstKind::Yield));
        }
        let ends = !edges.is_empty() || matches!(data.kind, InstKind::Foreach(_));
        for (position, result) in data.results.clone().into_iter().enumerate() {
            let mut incoming = edges.iter().map(|&edge| self.function[edge].args[position]);
            if let Some(first) = incoming.next()
                && incoming.all(|other| other == first)
                && self.is_defined_outside(first, inst)
            {
                self.replacements.insert(result, first);
            }
        }
        self.out.push(inst);
        if !ends {
            let end = self.function.new_inst(InstKind::Unreachable, &[], &[], self.span);
            self.out.push(end);
        }
    }

    /// For a value that reaches the end of a construct. May miss some.
    fn is_defined_outside(&self, value: Value, construct: Inst) -> bool {
        let mut holder = match *self.function.def(value) {
            ValueDef::Result(inst) if !self.joins.knows(inst) => return false,
            ValueDef::Result(inst) => self.joins.parent(inst),
            ValueDef::Param(region) => self.joins.owner(region),
            _ => return true,
        };
        while let Some(inner) = holder.filter(|&it| it != construct) {
            holder = self.joins.parent(inner);
        }
        holder.is_none()
    }
}
