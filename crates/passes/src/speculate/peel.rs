//! Places before a loop a copy for the iterations that no lane leaves.
//!
//! ```text
//! loop (%i) { if %i >= %limit { exit }; A }    =>    loop (%i) { if %i >= reduce_min %limit { exit }; A }; loop (%i) { … }
//! ```

use abreast_ir::{BranchHint, Builder, Inst, InstKind, Op, Region, Type, Unroll, Value};

use super::{Assumption, Context, Speculator};
use crate::clone::Cloner;

const LEAST_RESULTS: usize = 2;

/// A comparison of a uniform value with a varying one that the loop does not change.
struct Limit {
    op: Op,
    operands: [Value; 2],
    /// The position of the varying one.
    varying: usize,
    /// What the comparison gives in the lanes that stay.
    stays: bool,
}

impl Speculator<'_> {
    /// For a loop that begins with an exit at a linear index or at a limit, or with a coherent one.
    pub(super) fn peel_loop(&mut self, region: Region, looping: Inst, context: Context) -> bool {
        let data = self.function[looping].clone();
        let InstKind::Loop(unroll) = data.kind else { return false };
        let body = self.function[data.regions[0]].clone();
        let mut losing = body.insts.iter().filter(|&&inst| self.shapes.loses_lanes(inst));
        let (Some(&exit), None) = (losing.next(), losing.next()) else { return false };
        // Each result costs a blend in each turn.
        let gains = data.results.len() >= LEAST_RESULTS || self.pays_for_masks(data.regions[0]);
        let Some(all) = self.flatten(&body.insts).filter(|_| gains) else {
            return false;
        };
        let is_bare = |&arm: &Region| self.function[arm].insts.len() == 1;
        let leaves = |&inst: &Inst| self.function[inst].kind == InstKind::Exit(looping);
        let own_exits = self.flatten(&[exit]).into_iter().flatten().filter(leaves).count();
        if !self.function[exit].regions.iter().all(is_bare) || all.iter().copied().filter(leaves).count() > own_exits {
            return false;
        }
        let assumption = self.assumption(exit, &mut self.guarded_before(&all, context), context);
        // The guards are built in the old body, in terms of its parameters, and are copied with it.
        let tests = self.function.new_region(&[]);
        let position = body.insts.iter().position(|&inst| inst == exit).expect("the exit is in the body");
        let can_repeat = self.can_test_twice(exit, &body.insts[..position]);
        let (before, (test, mut cloner)) = match (assumption, self.limit(looping, exit, &all).filter(|_| can_repeat)) {
            (Some(Assumption::Decided(..)), _) => (&[][..], self.guard(tests, &all, context)),
            (_, Some(limit)) => {
                let nearest = limit.nearest(&mut Builder::at_end(self.function, region));
                self.state.grown += all.len();
                (
                    &body.insts[..position],
                    (limit.test(&mut Builder::at_end(self.function, tests), nearest), Cloner::default()),
                )
            }
            _ if context.all_on && can_repeat && self.is_coherent_exit(exit) => {
                let mut out = Builder::at_end(self.function, tests);
                let (condition, active) = (out.function[exit].args[0], out.op(Op::Active, &[]));
                let both = [condition, active].map(|lanes| out.op(Op::All, &[lanes]));
                self.state.grown += all.len();
                (&body.insts[..position], (out.op(Op::And, &both), Cloner::default()))
            }
            _ => return false,
        };
        let carried: Vec<Type> = body.params.iter().map(|&param| self.function.ty(param)).collect();
        let mut out = Builder::at_end(self.function, region);
        out.span = data.span;
        let label = out.open_loop(unroll, &data.args, &carried);
        let params = out.params();
        cloner.bind(&body.params, &params);
        let copy = |out: &mut Builder, cloner: &mut Cloner, insts: &[Inst]| {
            for &inst in insts.iter().filter(|&&inst| inst != exit) {
                cloner.append(out, inst);
            }
        };
        copy(&mut out, &mut cloner, before);
        cloner.splice(&mut out, tests);
        let test = cloner.value(out.function, test);
        out.open_if(test, BranchHint::Likely, &[]);
        out.open_else();
        out.exit(label, &params);
        out.close();
        copy(&mut out, &mut cloner, &body.insts[before.len()..]);
        let reached = out.close();
        self.function[looping].args = reached;
        self.function[looping].kind = InstKind::Loop(Unroll::Never);
        self.state.settled.extend(all);
        true
    }

    /// Whether what comes `before` an exit may run once more.
    fn can_test_twice(&self, exit: Inst, before: &[Inst]) -> bool {
        let only_reads =
            |&inst: &Inst| self.function[inst].kind.is_pure() || matches!(self.function[inst].kind, InstKind::Load(_));
        !self.state.settled.contains(exit) && before.iter().all(only_reads)
    }

    fn stays_if_true(&self, exit: Inst) -> bool {
        self.function[self.function.terminator(self.function[exit].regions[0])].kind == InstKind::Yield
    }

    /// Whether an exit is that of a `cfor` or a `cwhile`.
    fn is_coherent_exit(&self, exit: Inst) -> bool {
        self.function[exit].kind == InstKind::If(BranchHint::Coherent) && self.stays_if_true(exit)
    }

    fn limit(&self, looping: Inst, exit: Inst, all: &[Inst]) -> Option<Limit> {
        let (function, data) = (&*self.function, &self.function[exit]);
        let condition =
            *data.args.first().filter(|_| matches!(data.kind, InstKind::If(_)) && data.results.is_empty())?;
        let (op @ (Op::SLt | Op::SLe | Op::ULt | Op::ULe), &[a, b]) = function.as_op(condition)? else { return None };
        let varying = usize::from(self.shapes.is_uniform(a));
        let (limit, counter) = ([a, b][varying], [a, b][1 - varying]);
        let changes = function[function[looping].regions[0]].params.contains(&limit)
            || function.def_inst(limit).is_some_and(|inst| all.contains(&inst));
        let one_stays = data.regions.iter().any(|&arm| function[function.terminator(arm)].kind == InstKind::Yield);
        (self.shapes.is_uniform(counter) && function.ty(limit).scalar.is_int() && !changes && one_stays)
            .then(|| Limit { op, operands: [a, b], varying, stays: self.stays_if_true(exit) })
    }
}

impl Limit {
    /// That of the lane which is the first to leave.
    fn nearest(&self, out: &mut Builder) -> Value {
        let (limit, is_least) = (self.operands[self.varying], self.stays == (self.varying == 1));
        let scalar = out.ty(limit).scalar;
        let (reduce, furthest) = match (matches!(self.op, Op::SLt | Op::SLe), is_least) {
            (true, true) => (Op::ReduceSMin, scalar.sign_bit() - 1),
            (true, false) => (Op::ReduceSMax, scalar.sign_bit()),
            (false, true) => (Op::ReduceUMin, scalar.all_ones()),
            (false, false) => (Op::ReduceUMax, 0),
        };
        let (active, furthest) = (out.op(Op::Active, &[]), out.int(scalar, furthest as i64));
        let limits = out.select(active, limit, furthest);
        out.op(reduce, &[limits])
    }

    /// Whether all lanes stay.
    fn test(&self, out: &mut Builder, nearest: Value) -> Value {
        let mut operands = self.operands;
        operands[self.varying] = nearest;
        let holds = out.op(self.op, &operands);
        if self.stays { holds } else { out.op(Op::Not, &[holds]) }
    }
}
