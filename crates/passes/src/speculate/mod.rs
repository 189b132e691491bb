//! Copies code for the gangs in which indices are contiguous and branches agree, behind one scalar test.
//!
//! ```text
//! %j = smin %i, %last; load a[%j]    =>    if %i0 + 7 <= %last { load a[%i] } else { load a[%j] }
//! ```
//!
//! That covers clamps, remainders and bounds checks, loops that end at a linear index or a limit, `cif` and `cfor`.

mod bounds;
mod guards;
mod peel;

use abreast_ir::{BranchHint, Builder, Fill, Function, Inst, InstKind, Op, Region, Type, Value, Values};
use cranelift_entity::EntitySet;

use crate::clone::Cloner;
use abreast_analysis::loops::LaneLoop;
use abreast_analysis::{Guarded, Joins, Shape, Shapes};
use abreast_cost::size;
use guards::Guards;

/// The most code that one test may cover, and that a function may grow by.
const COPIED_SIZE: usize = 1500;
const GROWTH: usize = 4000;

/// What lasts from one run to the next. A run exposes the shapes that the next one builds on.
#[derive(Default)]
pub struct Speculation {
    /// The originals, which now serve the rare gangs.
    settled: EntitySet<Inst>,
    grown: usize,
}

#[derive(Clone, Copy)]
struct Context {
    /// How many lanes run at once.
    lanes: u32,
    /// Whether all lanes are on, at least in the copies that widening makes for that case.
    all_on: bool,
    in_foreach: bool,
}

#[derive(Clone, Copy)]
enum Assumption {
    Contiguous(Value),
    Decided(Value, bool),
    /// For a condition that says nothing of itself: the test looks at all its lanes.
    Coherent(Value),
    /// The same for a bounds check around a loop over the lanes. Nothing after it gains.
    Usual(Value),
}

impl Speculation {
    pub fn run(&mut self, function: &mut Function, shapes: &Shapes, width: u32, short_arrays: bool) -> bool {
        let (Some(body), before) = (function.body, self.grown) else { return false };
        let context = Context { lanes: width, all_on: true, in_foreach: false };
        let joins = &Joins::of(function);
        Speculator { function, shapes, joins, width, short_arrays, state: self }.region(body, context);
        self.grown > before
    }
}

struct Speculator<'a> {
    function: &'a mut Function,
    shapes: &'a Shapes,
    joins: &'a Joins,
    width: u32,
    short_arrays: bool,
    state: &'a mut Speculation,
}

impl<'a> Speculator<'a> {
    fn region(&mut self, region: Region, mut context: Context) {
        let insts = std::mem::take(&mut self.function[region].insts);
        for (position, &inst) in insts.iter().enumerate() {
            let loses_lanes = self.shapes.loses_lanes(inst);
            let assumption = self.assumption(inst, &mut self.guarded_before(&[], context), context);
            let can_assume = assumption.is_some();
            if can_assume
                && !matches!(assumption, Some(Assumption::Usual(_)))
                && !self.parts_accumulation(insts.split_at(position), context)
                && self.copy_rest(region, &insts[position..], context)
            {
                return;
            }
            if !(can_assume && self.copy_one(region, inst, context) || self.peel_loop(region, inst, context)) {
                let mut inner = context;
                inner.all_on = self.shapes.all_on_inside(self.function, inst, context.all_on);
                match self.function[inst].kind {
                    InstKind::Foreach(gangs) => {
                        inner = Context { lanes: self.width * gangs.interleaved, all_on: true, in_foreach: true }
                    }
                    InstKind::Unmasked => inner.in_foreach = false,
                    _ => {}
                }
                let is_remainder =
                    matches!(self.function[inst].kind, InstKind::Foreach(it) if it.fill == Fill::Remainder);
                for arm in self.function[inst].regions.clone().into_iter().filter(|_| !is_remainder) {
                    self.region(arm, inner);
                }
            }
            self.function[region].insts.push(inst);
            context.all_on &= !loses_lanes;
        }
    }

    /// Whether gangs that run at once access their variables on both sides. Widening needs those in one region.
    fn parts_accumulation(&self, (before, after): (&[Inst], &[Inst]), context: Context) -> bool {
        let function = &*self.function;
        let is_access = |&inst: &Inst| function[inst].kind.is_access() && function.is_local(function[inst].args[0]);
        context.lanes > self.width && before.iter().any(is_access) && after.iter().any(is_access)
    }

    /// Each instruction with those inside it, unless they are more than may be copied.
    fn flatten(&self, insts: &[Inst]) -> Option<Vec<Inst>> {
        let mut all = Vec::new();
        for &inst in insts {
            all.push(inst);
            self.function[inst].regions.iter().for_each(|&inner| self.function.walk(inner, &mut |it| all.push(it)));
            if all.len() > COPIED_SIZE.min(GROWTH.saturating_sub(self.state.grown)) {
                return None;
            }
        }
        Some(all)
    }

    fn guarded_before(&self, all: &[Inst], context: Context) -> Guarded<'a> {
        let defined = |&inst: &Inst| {
            let data = &self.function[inst];
            data.results.iter().chain(data.regions.iter().flat_map(|&inner| &self.function[inner].params))
        };
        let mut later = EntitySet::new();
        later.extend(all.iter().flat_map(defined).copied());
        let guarded = Guarded::new(self.shapes, later, context.lanes, self.short_arrays);
        if self.short_arrays { guarded.guessing_remainders(self.joins) } else { guarded }
    }

    /// What would make an instruction faster.
    fn assumption(&self, inst: Inst, guards: &mut Guarded, context: Context) -> Option<Assumption> {
        let function = &*self.function;
        let data = &function[inst];
        let &first = data.args.first().filter(|_| !self.state.settled.contains(inst))?;
        match data.kind {
            _ if self.shapes.get(first) != Shape::Varying => None,
            InstKind::Load(_) | InstKind::Store(_) => {
                guards.improves(function, first).then_some(Assumption::Contiguous(first))
            }
            InstKind::If(hint) if context.all_on => {
                let [then, other] = [0, 1].map(|arm| data.regions[arm]);
                let stays = |arm| function[function.terminator(arm)].kind == InstKind::Yield;
                let usual = match hint {
                    _ if stays(then) != stays(other) => stays(then),
                    BranchHint::None => size(function, then) >= size(function, other),
                    hint => hint != BranchHint::Rare,
                };
                let goes_by_lane = |&it: &Inst| {
                    matches!(function[it].kind, InstKind::Atomic { per_lane: true, .. })
                        || LaneLoop::of(function, it).is_some()
                };
                let gains = !(stays(then) && stays(other)) || self.pays_for_masks(if usual { then } else { other });
                if gains && guards.can_decide(function, first, usual) {
                    Some(Assumption::Decided(first, usual))
                } else if hint == BranchHint::Likely
                    && self.short_arrays
                    && function[then].insts.iter().any(goes_by_lane)
                {
                    Some(Assumption::Usual(first))
                } else {
                    (hint == BranchHint::Coherent && self.pays_for_masks(then)).then_some(Assumption::Coherent(first))
                }
            }
            _ => None,
        }
    }

    /// Whether a region would run faster with all lanes on.
    fn pays_for_masks(&self, region: Region) -> bool {
        self.function[region].insts.iter().any(|&inst| {
            let data = &self.function[inst];
            match data.kind {
                InstKind::Load(_) => !self.shapes.is_uniform(data.args[0]),
                InstKind::Store(_) => !self.shapes.is_uniform(data.args[0]) || !self.shapes.is_uniform(data.args[1]),
                InstKind::Call(_) => true,
                InstKind::Unmasked | InstKind::Foreach(_) => false,
                _ => data.regions.iter().any(|&inner| self.pays_for_masks(inner)),
            }
        })
    }

    /// Builds the guards for every assumption in `all`, and gives their conjunction with a cloner that relies on it.
    fn guard(&mut self, region: Region, all: &[Inst], context: Context) -> (Value, Cloner<'static>) {
        let mut guards = self.guarded_before(all, context);
        let is_testable = |inst, assumption: &Assumption| {
            inst == all[0] || !matches!(assumption, Assumption::Coherent(_) | Assumption::Usual(_))
        };
        let assumption = |&inst: &Inst| {
            self.assumption(inst, &mut guards, context).filter(|assumption| is_testable(inst, assumption))
        };
        let mut assumptions: Vec<Assumption> = all.iter().filter_map(assumption).collect();
        // One test for the uniform bounds checks too lets their accesses be combined.
        for &check in all.iter().filter(|&&inst| self.is_usual_check(inst, all)) {
            let condition = self.function[check].args[0];
            if self.shapes.is_uniform(condition) && guards.can_decide(self.function, condition, true) {
                assumptions.push(Assumption::Decided(condition, true));
            }
        }
        let mut guards = Guards::new(guards);
        let mut out = Builder::at_end(self.function, region);
        out.span = out.function[all[0]].span;
        for assumption in assumptions {
            match assumption {
                Assumption::Contiguous(address) => _ = guards.build(&mut out, address),
                Assumption::Decided(condition, wanted) => guards.decide(&mut out, condition, wanted),
                Assumption::Coherent(condition) | Assumption::Usual(condition) => {
                    guards.tests.push(out.op(Op::All, &[condition]));
                    guards.stand_ins.insert(condition, out.bool(true));
                }
            }
        }
        if context.in_foreach && context.all_on {
            // False in the tail of a `foreach`, which then needs no second copy.
            let active = out.op(Op::Active, &[]);
            guards.tests.push(out.op(Op::All, &[active]));
        }
        let test = guards.conjunction(&mut out);
        self.state.grown += all.len();
        (test, Cloner::substituting(guards.stand_ins))
    }

    /// Whether an instruction is a bounds check that no uniform branch of the program's own, within `all`, may skip.
    fn is_usual_check(&self, inst: Inst, all: &[Inst]) -> bool {
        let is_check = |inst: Inst| self.function[inst].kind == InstKind::If(BranchHint::Likely);
        let may_skip = |inst: Inst| {
            let data = &self.function[inst];
            matches!(data.kind, InstKind::If(_)) && !is_check(inst) && self.shapes.is_uniform(data.args[0])
        };
        let around = std::iter::successors(Some(inst), |&it| self.joins.parent(it));
        self.short_arrays
            && is_check(inst)
            && !self.state.settled.contains(inst)
            && !around.take_while(|it| all.contains(it)).any(may_skip)
    }

    /// Ends a region with a test and two copies of the `rest` of it, unless that is too much.
    fn copy_rest(&mut self, region: Region, rest: &[Inst], context: Context) -> bool {
        let Some(all) = self.flatten(rest) else { return false };
        let (test, mut cloner) = self.guard(region, &all, context);
        let (&last, _) = rest.split_last().expect("a region ends in a terminator");
        let yields = self.function[last].kind == InstKind::Yield;
        let types: Vec<Type> =
            self.function[last].args.iter().filter(|_| yields).map(|&it| self.function.ty(it)).collect();
        let mut out = Builder::at_end(self.function, region);
        out.open_if(test, BranchHint::Likely, &types);
        rest.iter().for_each(|&inst| cloner.append(&mut out, inst));
        out.open_else();
        rest.iter().for_each(|&inst| out.append(inst));
        let results = out.close();
        if yields {
            out.yield_values(&results)
        } else {
            out.unreachable()
        }
        self.state.settled.extend(all);
        true
    }

    fn copy_one(&mut self, region: Region, inst: Inst, context: Context) -> bool {
        let Some(all) = self.flatten(&[inst]).filter(|_| !self.shapes.loses_lanes(inst)) else { return false };
        let (test, mut cloner) = self.guard(region, &all, context);
        let copies = [cloner.inst(self.function, inst), Cloner::default().inst(self.function, inst)];
        // The instruction becomes the `if` around its copies, so that its results keep their users.
        let arms = copies.map(|copy| {
            let (arm, results) = (self.function.new_region(&[]), self.function[copy].results.clone());
            let mut out = Builder::at_end(self.function, arm);
            out.append(copy);
            out.yield_values(&results);
            arm
        });
        self.function.walk(arms[1], &mut |it| _ = self.state.settled.insert(it));
        let data = &mut self.function[inst];
        (data.kind, data.args) = (InstKind::If(BranchHint::Likely), Values::from_slice(&[test]));
        data.regions = arms.into();
        true
    }
}
