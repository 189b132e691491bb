//! One variable for a value that nested constructs update. A lane that leaves it unchanged needs no blend, so an update
//! costs one, under the whole mask, however deep it is.
//!
//! ```text
//! %r = loop (%p) from %x { if %a { exit %p }; %s = if %b { yield %y } else { yield %p }; yield %s }
//!     =>    store %v, %x; loop { …; store %v, (select %mask, %y, (load %v)) }; %r = load %v
//! ```

use abreast_analysis::Shape;
use abreast_analysis::loops::LaneLoop;
use abreast_ir::{Inst, InstKind, Op, Value, ValueDef, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Widener;

/// How many joins and selects are followed from one result.
const MOST_STEPS: usize = 96;

/// What each variable has in the active lanes, as a value of lane form.
pub(super) type Contents = FxHashMap<Value, Value>;

#[derive(Default)]
pub(super) struct InPlace {
    /// The variable of each result or parameter that has one.
    homes: FxHashMap<Value, Value>,
    /// The constructs in which a variable may change for lanes that go on.
    changed_in: FxHashSet<(Inst, Value)>,
    pub contents: Contents,
}

impl InPlace {
    pub fn home(&self, value: Value) -> Option<Value> {
        self.homes.get(&value).copied()
    }

    /// What is known after a construct, or when a loop comes round.
    pub fn forget_changes(&mut self, construct: Inst) {
        self.contents.retain(|&variable, _| !self.changed_in.contains(&(construct, variable)));
    }
}

impl Widener<'_> {
    /// Gives variables to the results of a divergent construct that may be a value from before it. Gives the values that
    /// have them, for [`Widener::release_variables`].
    pub(super) fn assign_variables(&mut self, root: Inst) -> Vec<Value> {
        let mut assigned = Vec::new();
        for &result in self.source[root].results.iter().filter(|_| self.options.optimise) {
            if self.shapes.is_divergent(root) && self.can_have_variable(result) {
                let (mut steps, mut chain) = (Vec::new(), Vec::new());
                let Some(before) = self.find_origin(result, root, &mut steps) else { continue };
                self.follow(result, before, &steps, &mut chain);
                // A lone `if` needs only its condition to blend by.
                if chain.len() > 1 {
                    assigned.extend(self.share_variable(root, before, &chain));
                }
            }
        }
        assigned
    }

    pub(super) fn release_variables(&mut self, assigned: Vec<Value>) {
        for value in assigned {
            self.in_place.homes.remove(&value).and_then(|variable| self.in_place.contents.remove(&variable));
        }
    }

    fn share_variable(&mut self, root: Inst, before: Value, chain: &[Value]) -> Vec<Value> {
        let initial = self.vector(before);
        let variable = self.variable(initial);
        self.in_place.contents.insert(variable, before);
        let (mut members, mut taken) = (Vec::new(), FxHashSet::default());
        for &value in chain {
            let Some(construct) = self.joining_construct(value) else { continue };
            let around = || std::iter::successors(Some(construct), |&it| self.joins.parent(it).filter(|_| it != root));
            let keeps_mask = around().all(|it| self.source[it].kind != InstKind::Unmasked);
            if keeps_mask && taken.insert((construct, self.source.def_inst(value).is_some())) {
                self.in_place.changed_in.extend(around().map(|it| (it, variable)));
                self.in_place.homes.insert(value, variable);
                members.push(value);
            }
        }
        members
    }

    fn joining_construct(&self, value: Value) -> Option<Inst> {
        match *self.source.def(value) {
            ValueDef::Result(inst) => Some(inst).filter(|&it| !self.source[it].regions.is_empty()),
            ValueDef::Param(region) => self.joins.owner(region),
            _ => None,
        }
    }

    fn can_have_variable(&self, value: Value) -> bool {
        let is_plain = |inst: Inst| {
            matches!(self.source[inst].kind, InstKind::Block | InstKind::If(_) | InstKind::Loop(_))
                && LaneLoop::of(self.source, inst).is_none()
        };
        self.shapes.get(value) == Shape::Varying
            && !self.idle.reads(value)
            && self.in_place.home(value).is_none()
            && self.joining_construct(value).is_some_and(is_plain)
    }

    /// The values that one may be, unchanged.
    fn alternatives(&self, value: Value) -> Values {
        match self.source.as_op(value) {
            Some((Op::Select, &[_, a, b])) if !self.idle.reads(value) => Values::from_slice(&[b, a]),
            None if self.can_have_variable(value) => self.joins.sources(self.source, value),
            _ => Values::new(),
        }
    }

    pub(super) fn is_inside(&self, value: Value, construct: Inst) -> bool {
        let holder = self.source.def_inst(value).or_else(|| self.joining_construct(value));
        std::iter::successors(holder, |&inner| self.joins.parent(inner)).any(|it| it == construct)
    }

    /// The value from before `root` that a result may still be. `steps` gets each pair of a value and an alternative.
    fn find_origin(&self, result: Value, root: Inst, steps: &mut Vec<(Value, Value)>) -> Option<Value> {
        let (mut pending, mut origins) = (vec![result], Vec::new());
        while let Some(value) = pending.pop().filter(|_| steps.len() < MOST_STEPS) {
            for source in self.alternatives(value) {
                if !self.is_inside(source, root) {
                    origins.push(source);
                } else if steps.iter().all(|&(_, seen)| seen != source) {
                    pending.push(source);
                }
                steps.push((value, source));
            }
        }
        let is_start = |origin| steps.iter().any(|&(to, from)| from == origin && self.source.def_inst(to).is_none());
        let count = |origin| steps.iter().filter(|&&(_, from)| from == origin).count();
        origins.into_iter().max_by_key(|&it| (is_start(it), count(it), self.shapes.get(it) == Shape::Varying))
    }

    /// Collects the joins and selects through which `origin` reaches `result`, but none that would gain a blend.
    fn follow(&self, result: Value, origin: Value, steps: &[(Value, Value)], chain: &mut Vec<Value>) {
        let mut reached = vec![origin];
        for at in 0.. {
            let Some(&from) = reached.get(at) else { break };
            for &(to, _) in steps.iter().filter(|step| step.1 == from) {
                if !reached.contains(&to) {
                    reached.push(to);
                }
            }
        }
        chain.push(result);
        for at in 0.. {
            let Some(&to) = chain.get(at) else { break };
            for &(_, from) in steps.iter().filter(|step| step.0 == to) {
                if reached[1..].contains(&from) && !chain.contains(&from) && self.is_blended(from, &mut Vec::new()) {
                    chain.push(from);
                }
            }
        }
    }

    /// Whether each way to a value has a blend anyway. The `open` values are being asked about already.
    fn is_blended(&self, value: Value, open: &mut Vec<Value>) -> bool {
        if let Some((op, args)) = self.source.as_op(value) {
            return op == Op::Select && !self.shapes.is_uniform(args[0]);
        }
        let Some(construct) = self.joining_construct(value).filter(|_| open.len() < MOST_STEPS) else { return false };
        if open.contains(&value) || self.source.def_inst(value).is_some() && self.shapes.is_divergent(construct) {
            return true;
        }
        open.push(value);
        let sources = self.joins.sources(self.source, value);
        sources.into_iter().all(|source| !self.is_inside(source, construct) || self.is_blended(source, open))
    }

    /// Gives the active lanes of a variable a value.
    pub(super) fn update_variable(&mut self, variable: Value, value: Value) {
        let held = self.in_place.contents.insert(variable, value);
        if held == Some(value) {
            return;
        }
        let (mut mask, mut new) = (self.mask, value);
        if let Some((Op::Select, &[condition, a, b])) = self.source.as_op(value)
            && (held == Some(a) || held == Some(b))
        {
            let condition = self.vector(condition);
            let changes = if held == Some(b) { condition } else { self.out.op(Op::Not, &[condition]) };
            (mask, new) = (self.both(mask, changes), if held == Some(b) { a } else { b });
        }
        let (new, old) = (self.vector(new), self.out.load(variable));
        let blended = self.out.select(mask, new, old);
        self.out.store(variable, blended);
    }

    /// Defines a result or a parameter as what its variable has.
    pub(super) fn read_variable(&mut self, variable: Value, value: Value) {
        let widened = self.out.load(variable);
        self.define(value, widened);
        self.in_place.contents.insert(variable, value);
    }
}
