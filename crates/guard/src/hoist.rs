//! Takes checks out of loops: a nest runs in a copy without them, behind one test of the bounds of its indices.
//!
//! ```text
//! foreach %i from 0, %n { check 4 * (%i + 1) in %a; … }    =>    if 4 * (%n + 1) <= size of %a { foreach … } else { as before }
//! ```
//!
//! The test may fail for a call that is right, as where two indices depend on each other. So the inner loops of the other
//! copy get tests of their own.

use abreast_analysis::{Joins, Objects, Shapes};
use abreast_cost::size;
use abreast_ir::{
    BranchHint, Builder, Fill, Flags, Function, Gangs, Inst, InstKind, Module, Op, Region, Unroll, Value, Values,
};
use abreast_passes::clone::Cloner;
use cranelift_entity::EntitySet;

use crate::checks::Check;
use crate::counters::{is_bounded, staying};
use crate::extents::Instrumented;
use crate::intervals::{Interval, Intervals};
use crate::leave::Exits;

/// The largest nest that is copied, and how many are in one function.
const MOST_SIZE: usize = 8000;
const MOST_NESTS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    First,
    /// After a test has failed: only for inner loops, and with no guesses.
    Second,
}

pub fn run(copy: &mut Instrumented, module: &Module, exits: &mut Exits) {
    let function = &copy.function;
    let may_not_end = |&it: &Inst| matches!(function[it].kind, InstKind::Loop(_)) && !is_bounded(function, it);
    exits.endless_loops.extend(function.all_insts().into_iter().filter(may_not_end).map(|it| function[it].span));
    let body = function.body.expect("a copy has a body");
    Hoister { copy, module, nests: 0 }.region(body, Attempt::First);
}

struct Hoister<'a> {
    copy: &'a mut Instrumented,
    module: &'a Module,
    nests: usize,
}

/// What one test shows of a nest.
struct Proof {
    /// In no construct yet.
    code: Region,
    holds: Value,
    is_guess: bool,
    /// The checks that pass, and the operations that do not overflow.
    insts: EntitySet<Inst>,
}

fn is_loop(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].kind, InstKind::Loop(_) | InstKind::Foreach(_))
}

/// An instruction, and those inside it.
fn nest(function: &Function, inst: Inst) -> Vec<Inst> {
    let mut all = vec![inst];
    function[inst].regions.iter().for_each(|&inner| function.walk(inner, &mut |it| all.push(it)));
    all
}

impl Hoister<'_> {
    fn region(&mut self, region: Region, attempt: Attempt) {
        for inst in self.copy.function[region].insts.clone() {
            if !self.version(region, inst, attempt) {
                self.inside(inst, attempt);
            }
        }
    }

    fn inside(&mut self, inst: Inst, attempt: Attempt) {
        self.copy.function[inst].regions.clone().into_iter().for_each(|inner| self.region(inner, attempt));
    }

    fn is_inner(&self, inst: Inst) -> bool {
        let function = &self.copy.function;
        matches!(function[inst].kind, InstKind::Foreach(_))
            || !nest(function, inst)[1..].iter().any(|&it| is_loop(function, it))
    }

    fn version(&mut self, region: Region, inst: Inst, attempt: Attempt) -> bool {
        let function = &self.copy.function;
        let is_wanted = is_loop(function, inst)
            && self.nests < MOST_NESTS
            && (attempt == Attempt::First || self.is_inner(inst))
            && nest(function, inst).into_iter().any(|it| Check::of(function, it).is_some())
            && size(function, function[inst].regions[0]) <= MOST_SIZE;
        self.nests += usize::from(is_wanted);
        let Some(proof) = is_wanted.then(|| self.prove(inst, attempt)).flatten() else { return false };
        let (is_inner, original) = (self.is_inner(inst), nest(&self.copy.function, inst));
        let [(fast_arm, fast), (slow_arm, slow)] = [(); 2].map(|()| self.arm(&original));

        let function = &mut self.copy.function;
        let (mut proved, copies) = (EntitySet::new(), nest(function, fast));
        proved.extend(original.iter().zip(&copies).filter(|it| proof.insts.contains(*it.0)).map(|it| *it.1));
        for copy in copies {
            if let (InstKind::Op(_, flags), true) = (&mut function[copy].kind, proved.contains(copy)) {
                *flags = *flags | Flags::NO_SIGNED_WRAP;
            }
            for inner in function[copy].regions.clone() {
                let mut insts = std::mem::take(&mut function[inner].insts);
                insts.retain(|&it| !proved.contains(it) || Check::of(function, it).is_none());
                function[inner].insts = insts;
            }
        }
        // The loop becomes the `if` around its copies, so that its results keep their users.
        let data = &mut function[inst];
        (data.kind, data.args) = (InstKind::If(BranchHint::Likely), Values::from_slice(&[proof.holds]));
        data.regions = [fast_arm, slow_arm].into();
        let code = std::mem::take(&mut function[proof.code].insts);
        let position = function[region].insts.iter().position(|&it| it == inst).expect("the loop is in its region");
        function[region].insts.splice(position..position, code);
        let may_fail = function.as_bits(proof.holds).is_none();

        if attempt == Attempt::First {
            self.inside(fast, attempt);
            if may_fail && (!is_inner || proof.is_guess) {
                self.region(slow_arm, Attempt::Second);
                return true;
            }
        }
        // What is left runs for calls that fail, and deserves little code.
        let function = &mut self.copy.function;
        for inst in nest(function, slow) {
            match &mut function[inst].kind {
                InstKind::Loop(unroll) => *unroll = Unroll::Never,
                InstKind::Foreach(gangs) => *gangs = Gangs { fill: Fill::Remainder, ..Gangs::new(Unroll::Never) },
                _ => {}
            }
        }
        true
    }

    /// A region that runs a copy of a nest, and that copy.
    fn arm(&mut self, original: &[Inst]) -> (Region, Inst) {
        let Instrumented { function, promised, .. } = self.copy;
        let (copy, arm) = (Cloner::default().inst(function, original[0]), function.new_region(&[]));
        for (&old, new) in original.iter().zip(nest(function, copy)) {
            if function[old].results.first().is_some_and(|&it| promised.contains(it)) {
                promised.insert(function.result(new));
            }
        }
        let (results, mut out) = (function[copy].results.clone(), Builder::at_end(function, arm));
        out.append(copy);
        out.yield_values(&results);
        (arm, copy)
    }

    fn prove(&mut self, looping: Inst, attempt: Attempt) -> Option<Proof> {
        let Instrumented { function, promised, records } = self.copy;
        let (shapes, all) = (Shapes::in_module(function, self.module), nest(function, looping));
        let mut inside = EntitySet::new();
        for data in all.iter().map(|&it| &function[it]) {
            inside.extend(data.results.iter().chain(data.regions.iter().flat_map(|&it| &function[it].params)).copied());
        }
        let steady = steady_variables(function, &all, records, &inside);
        let wanted = wanted_promises(function, &all, promised);
        let wakes_lanes = all.iter().any(|&it| matches!(function[it].kind, InstKind::Foreach(_) | InstKind::Unmasked));

        let (code, span) = (function.new_region(&[]), function[looping].span);
        let mut out = Builder::at_end(function, code);
        out.span = span;
        let proof = Proof { code, holds: out.bool(true), is_guess: false, insts: EntitySet::new() };
        let intervals =
            Intervals::new(out, &shapes, self.module.layout().width, attempt == Attempt::First, [inside, steady]);
        let mut prover = Prover { intervals, wanted, proof, has_check: false };
        prover.inst(looping);
        let Prover { intervals: Intervals { mut out, varies, .. }, mut proof, has_check, .. } = prover;
        if varies && out.function.as_bits(proof.holds).is_none() {
            if !wakes_lanes {
                let active = out.op(Op::Active, &[]);
                let idle = out.op(Op::Not, &[active]);
                proof.holds = out.op(Op::Or, &[proof.holds, idle]);
            }
            proof.holds = out.op(Op::All, &[proof.holds]);
        }
        has_check.then_some(proof)
    }
}

/// The variables and the structs by value that are read in a nest, and that nothing can write while it runs.
fn steady_variables(
    function: &Function,
    nest: &[Inst],
    records: &[Value],
    inside: &EntitySet<Value>,
) -> EntitySet<Value> {
    let roots = |is_wanted: fn(&InstKind) -> bool| {
        let insts = nest.iter().filter(move |&&it| is_wanted(&function[it].kind));
        insts.filter_map(|&it| function[it].args.first()).map(|&it| function.root(it))
    };
    let (objects, mut written, mut steady) = (Objects::of(function), EntitySet::new(), EntitySet::new());
    written.extend(roots(InstKind::has_effect));
    let is_own = |&it: &Value| function.is_local(it) && !inside.contains(it) || records.contains(&it);
    steady
        .extend(roots(InstKind::is_access).filter(is_own).filter(|&it| !written.contains(it) && !objects.escapes(it)));
    steady
}

/// The operations on the way to a check that promised not to overflow. Contiguous accesses depend on that.
fn wanted_promises(function: &Function, nest: &[Inst], promised: &EntitySet<Value>) -> EntitySet<Value> {
    let checks = nest.iter().filter(|&&it| Check::of(function, it).is_some());
    let mut pending: Vec<Value> = checks.map(|&it| function[it].args[0]).collect();
    let (joins, mut seen, mut wanted) = (Joins::of(function), EntitySet::new(), EntitySet::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            wanted.extend(promised.contains(value).then_some(value));
            pending.extend(
                function.as_op(value).into_iter().flat_map(|it| it.1).copied().chain(joins.sources(function, value)),
            );
        }
    }
    wanted
}

struct Prover<'a> {
    intervals: Intervals<'a>,
    wanted: EntitySet<Value>,
    proof: Proof,
    has_check: bool,
}

impl Prover<'_> {
    fn require(&mut self, inst: Inst, interval: Interval) -> bool {
        let is_possible = self.intervals.out.function.as_bits(interval.holds) != Some(0);
        if is_possible {
            self.proof.holds = self.intervals.op(Op::And, self.proof.holds, interval.holds);
            self.proof.is_guess |= interval.is_guess;
            self.proof.insts.insert(inst);
        }
        is_possible
    }

    /// What holds if the check passes throughout.
    fn passes(&mut self, check: Check) -> Option<Interval> {
        let intervals = &mut self.intervals;
        match check {
            Check::Division { divisor, .. } => {
                let divisor = intervals.of(divisor);
                intervals.at_least(divisor, 1).filter(|it| !it.is_guess && it.most.is_some())
            }
            Check::Access { offset, bytes, limit, .. } => {
                // The least of several arrays would seldom do.
                intervals.is_invariant(limit).then_some(())?;
                let [offset, bytes, limit] = [offset, bytes, limit].map(|it| intervals.of(it));
                let (offset, bytes) = (intervals.at_least(offset, 0)?, intervals.at_least(bytes, 0)?);
                let end = intervals.sum(Op::Add, offset, bytes)?;
                let all = intervals.derived(None, None, &[end, limit]);

                Some(Interval { holds: intervals.and_at_most(all.holds, end.most?, limit.least?), ..all })
            }
        }
    }

    fn inst(&mut self, inst: Inst) {
        let data = self.intervals.out.function[inst].clone();
        if let Some(check) = Check::of(self.intervals.out.function, inst) {
            self.has_check |= self.passes(check).is_some_and(|it| self.require(inst, it));
        } else if let (InstKind::Op(Op::Add | Op::Sub | Op::Mul | Op::Shl, _), &[result]) =
            (&data.kind, &data.results[..])
            && self.wanted.contains(result)
            && !self.intervals.is_invariant(result)
            && let Some(interval) = self.intervals.by_definition(result).filter(|it| !it.is_guess)
        {
            self.require(inst, interval);
        }
        for (position, &region) in data.regions.iter().enumerate() {
            let (outer, mut counters) = (self.intervals.scope.clone(), None);
            match data.kind {
                InstKind::If(_) => self.intervals.assume(data.args[0], position == 0),
                InstKind::Unmasked => self.intervals.forget_lanes(),
                InstKind::Foreach(_) => {
                    let [start, end] = [0, 1].map(|it| self.intervals.of(data.args[it]));
                    let last = end.most.map(|it| self.intervals.op_int(Op::Sub, it, 1));
                    let index = self.intervals.derived(start.least, last, &[start, end]);
                    self.intervals.forget_lanes();
                    self.intervals.declare([(self.intervals.out.function[region].params[0], index)]);
                }
                InstKind::Loop(_) => {
                    counters = self.intervals.counters(inst);
                    self.intervals.declare(counters.iter().flat_map(|it| it.before.iter().copied()));
                }
                _ => {}
            }
            for inner in self.intervals.out.function[region].insts.clone() {
                self.inst(inner);
                staying(self.intervals.out.function, inner).inspect(|it| self.intervals.assume(it.0, it.1));
                counters.take_if(|it| it.test == inner).into_iter().for_each(|it| self.intervals.declare(it.after));
            }
            self.intervals.scope = outer;
        }
    }
}
