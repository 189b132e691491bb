//! The intervals of the values that a loop moves by a step in each turn.

use abreast_analysis::loops::LaneLoop;
use abreast_ir::{Function, Inst, InstKind, Op, Type, Value};

use crate::intervals::{Fact, Interval, Intervals, Relation, facts_of};

/// Their intervals at the start of the body, and after the test that ends the loop.
pub struct Counters {
    pub test: Inst,
    pub before: Vec<(Value, Interval)>,
    pub after: Vec<(Value, Interval)>,
}

/// The condition of an `if` of which one arm leaves, with the value for which the code after it runs.
pub fn staying(function: &Function, inst: Inst) -> Option<(Value, bool)> {
    let (InstKind::If(_), &[then, other]) = (&function[inst].kind, &function[inst].regions[..]) else { return None };
    let [then, other] = [then, other].map(|arm| function[function.terminator(arm)].kind == InstKind::Yield);
    (then != other).then(|| (function[inst].args[0], then))
}

/// What every turn that goes on has found, each with the test that found it.
fn tests(function: &Function, looping: Inst) -> Vec<(Inst, Fact)> {
    let mut tests = Vec::new();
    for &inst in &function[function[looping].regions[0]].insts {
        let mut facts = Vec::new();
        staying(function, inst).inspect(|&(condition, is_true)| facts_of(function, condition, is_true, 8, &mut facts));
        tests.extend(facts.into_iter().map(|fact| (inst, fact)));
    }
    tests
}

/// The initial value of a loop's parameter, and that for the next turn.
fn sources(function: &Function, looping: Inst, param: Value) -> Option<[Value; 2]> {
    let body = function[looping].regions[0];
    let position = function[body].params.iter().position(|&it| it == param)?;
    let again = Some(&function[function.terminator(body)]).filter(|it| it.kind == InstKind::Yield)?;
    Some([function[looping].args[position], again.args[position]])
}

/// Whether a loop surely ends within 2³² turns.
pub fn is_bounded(function: &Function, looping: Inst) -> bool {
    LaneLoop::of(function, looping).is_some()
        || tests(function, looping).into_iter().any(|(_, Fact { left, relation, right })| {
            let Relation::Below { is_strict: true, .. } = relation else { return false };
            [(left, 1), (right, -1)].into_iter().any(|(counter, step)| {
            let next = sources(function, looping, counter).and_then(|[_, next]| function.as_op(next));
            function.ty(counter) != Type::I64
                && matches!(next, Some((Op::Add, &[old, by])) if old == counter && function.as_int(by) == Some(step))
        })
        })
}

impl Intervals<'_> {
    /// The scope is that just before the loop, where nothing is known of its parameters.
    pub fn counters(&mut self, looping: Inst) -> Option<Counters> {
        let tests = tests(self.out.function, looping);
        let with_last = |(test, fact): (Inst, Fact)| {
            [true, false].into_iter().find_map(|rises| Some((test, self.last_turn(looping, fact, rises)?)))
        };
        let (test, last) = tests.into_iter().find_map(with_last)?;
        let mut counters = Counters { test, before: Vec::new(), after: Vec::new() };
        for param in self.out.function[self.out.function[looping].regions[0]].params.clone() {
            if let Some([before, after]) = self.counter(looping, param, last) {
                counters.before.push((param, before));
                counters.after.push((param, after));
            }
        }
        Some(counters)
    }

    /// The numbers, from 0, of the turns that pass a test.
    fn last_turn(&mut self, looping: Inst, fact: Fact, rises: bool) -> Option<Interval> {
        let Relation::Below { is_strict, is_signed } = fact.relation else { return None };
        let (counter, limit) = if rises { (fact.left, fact.right) } else { (fact.right, fact.left) };
        let [start, next] = sources(self.out.function, looping, counter)?;
        let (mut step, start, limit) = (self.step(next, counter, 8)?, self.of(start), self.of(limit));
        let (from, to) = if rises { (start.least?, limit.most?) } else { (limit.least?, start.most?) };
        if !rises {
            let nothing = self.between(0, 0);
            step = self.sum(Op::Sub, nothing, step)?;
        }
        let (step, distance) = (self.at_least(step, 1)?, self.op(Op::Sub, to, from));
        let distance = self.op_int(Op::Sub, distance, is_strict.into());
        let (distance, pace) = (self.op_int(Op::SMax, distance, 0), self.op_int(Op::SMax, step.least?, 1));
        let (zero, last) = (self.int(0), self.op(Op::SDiv, distance, pace));
        let turns = self.derived(Some(zero), Some(last), &[start, limit, step]);
        // All of this takes the counter not to wrap.
        let [mut own, _] = self.counter(looping, counter, turns)?;
        if !is_signed {
            let natural = [self.at_least(own, 0)?, self.at_least(limit, 0)?];
            own = self.derived(None, None, &natural);
        }
        Some(self.derived(turns.least, turns.most, &[own]))
    }

    fn counter(&mut self, looping: Inst, param: Value, turns: Interval) -> Option<[Interval; 2]> {
        let scalar = Some(self.out.ty(param).scalar).filter(|it| it.is_int())?;
        let [start, next] = sources(self.out.function, looping, param)?;
        let (step, start) = (self.step(next, param, 8)?, self.of(start));
        let one_more = Interval { most: Some(self.op_int(Op::Add, turns.most?, 1)), ..turns };
        let [before, after] = [one_more, turns].map(|turns| {
            let moved = self.product(step, turns)?;
            self.sum(Op::Add, start, moved)
        });
        let before = self.fitted(before?, scalar);
        Some([before, self.derived(after?.least, after?.most, &[before])])
    }

    /// By how much `value` exceeds `param`.
    fn step(&mut self, value: Value, param: Value, depth: u32) -> Option<Interval> {
        if value == param {
            return Some(self.between(0, 0));
        }
        let (op @ (Op::Add | Op::Sub), &[a, b]) = self.out.function.as_op(value).filter(|_| depth > 0)? else {
            return None;
        };
        let (step, other) = match self.step(a, param, depth - 1) {
            Some(step) => (step, b),
            None => (self.step(b, param, depth - 1).filter(|_| op == Op::Add)?, a),
        };
        let other = Some(self.of(other)).filter(|it| !it.is_guess)?;
        let sum = self.sum(op, step, other)?;
        Some(self.fitted(sum, self.out.ty(param).scalar))
    }
}
