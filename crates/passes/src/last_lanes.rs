//! Lets the last few lanes of a divergent loop finish one by one in scalar code, where a turn of the gang costs as much as
//! several of theirs. No lane can tell, as the loop writes at most each lane's own variables.
//!
//! ```text
//! loop (%j) { test; A(%j) }    =>    loop (%j) { test; if few are on { for each lane { loop (%k) from its %j { test; A(%k) } } }; A(%j) }
//! ```

use abreast_analysis::{IdleLanes, Shapes};
use abreast_cost::{Lanes, Model, size, turn};
use abreast_ir::{
    Access, BranchHint, Builder, Function, Inst, InstKind, Op, Region, Step, Unroll, Value, Values, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clone::Cloner;

const MOST_SIZE: usize = 200;
/// The work to start a lane and to mispredict its end, for each of the few turns that it is likely to have left.
const LANE_WORK: f32 = 16.0;

pub fn run(function: &mut Function, shapes: &Shapes, idle: &IdleLanes, model: &Model) -> bool {
    let mut plans = Vec::new();
    if let Some(body) = function.body {
        Planner { function, shapes, idle, model }.region(body, model.target.width, &mut plans);
    }
    plans.iter().for_each(|&(looping, few)| split_off(function, shapes, looping, few));
    !plans.is_empty()
}

struct Planner<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    idle: &'a IdleLanes,
    model: &'a Model,
}

impl Planner<'_> {
    /// Finds the loops, each with the most lanes that are faster alone.
    fn region(&self, region: Region, lanes: u32, plans: &mut Vec<(Inst, u32)>) {
        for &inst in &self.function[region].insts {
            let data = &self.function[inst];
            let lanes =
                if let InstKind::Foreach(it) = data.kind { self.model.target.width * it.interleaved } else { lanes };
            if matches!(data.kind, InstKind::Loop(_)) && self.shapes.is_divergent(inst) && self.is_plain(inst, lanes) {
                let work =
                    |count| turn(self.function, self.shapes, self.model, inst, Lanes { count, are_all_on: false });
                let few = ((work(lanes) / (work(1) + LANE_WORK)) as u32).min(lanes / 2);

                // For one lane, the test costs the gang as much as it saves.
                plans.extend((few > 1).then_some((inst, few)));
            } else {
                data.regions.iter().for_each(|&inner| self.region(inner, lanes, plans));
            }
        }
    }

    /// Whether it has no divergent loop inside, and each lane keeps to itself. An array of its own is too slow in scalar code.
    fn is_plain(&self, looping: Inst, lanes: u32) -> bool {
        let (function, body) = (self.function, self.function[looping].regions[0]);
        let mut is_plain = size(function, body) <= MOST_SIZE;
        function.walk(body, &mut |inst| {
            let data = &function[inst];

            is_plain &= match &data.kind {
                kind if kind.is_guard() => true,
                InstKind::Op(op, _) => op.row().is_pure() && !op.row().reads_other_lanes() && *op != Op::Active,
                InstKind::Deref(deref) => !matches!(deref.step, Step::Local(_)),
                // Gangs that run at once take turns with their variables.
                InstKind::Load(_) | InstKind::Store(_)
                    if lanes > self.model.target.width && function.is_local(data.args[0]) =>
                {
                    false
                }
                InstKind::Store(_) => {
                    function.is_local(data.args[0])
                        && function.as_deref(data.args[0]).is_some_and(|it| it.0.ty.is_per_lane())
                }
                InstKind::Load(_) => !self.idle.reads(data.results[0]),
                InstKind::Loop(_) => !self.shapes.is_divergent(inst),
                kind => matches!(kind, InstKind::If(_) | InstKind::Block) || kind.is_terminator(),
            };
        });
        is_plain
    }
}

fn split_off(function: &mut Function, shapes: &Shapes, looping: Inst, few: u32) {
    let (body, region) = (function[looping].regions[0], function.new_region(&[]));
    let out = &mut Builder::at_end(function, region);
    out.span = out.function[looping].span;
    let active = out.op(Op::Active, &[]);
    let bits = out.op(Op::Ballot, &[active]);
    let count = out.op(Op::PopCount, &[bits]);
    let are_few = out.op_int(Op::ULe, count, few.into());
    out.open_if(are_few, BranchHint::None, &[]);
    out.open_loop(Unroll::Never, &[], &[]);
    let mut lane = OneLane { number: out.first_active_lane(), shapes, values: FxHashMap::default() };
    let mut cloner = Cloner::default();
    for value in used_from_outside(out.function, body) {
        cloner.bind(&[value], &[lane.own(out, value)]);
    }
    let params = out.function[body].params.clone();
    let starts: Values = params.iter().map(|&param| lane.own(out, param)).collect();
    let lane_index = out.op(Op::LaneIndex, &[]);
    let has_turn = out.op(Op::Eq, &[lane_index, lane.number]);
    out.open_if(has_turn, BranchHint::None, &[]);
    // Its exits are those of the loop that it is in.
    let scalar = out.open_loop(Unroll::Never, &starts, &[]);
    cloner.bind(&params, &out.params());
    if let Some(next) = cloner.splice(out, body) {
        out.yield_values(&next);
    }
    // Every lane leaves in its turn.
    for _ in 0..2 {
        out.close();
        out.unreachable();
        out.close();
    }
    keep_to_lane(function, scalar, lane.number);
    let (position, added) = (after_test(function, body), std::mem::take(&mut function[region].insts));
    function[body].insts.splice(position..position, added);
}

/// Where lanes have left by the loop's own test.
fn after_test(function: &Function, body: Region) -> usize {
    let insts = &function[body].insts;
    let is_work = |&inst: &Inst| !function[inst].kind.is_pure() && !matches!(function[inst].kind, InstKind::Load(_));
    let is_test = |&at: &usize| {
        let arms = &function[insts[at]].regions;
        arms.len() == 2 && arms.iter().all(|&arm| function[arm].insts.len() == 1)
    };
    insts.iter().position(is_work).filter(is_test).map_or(0, |at| at + 1)
}

fn used_from_outside(function: &Function, body: Region) -> Vec<Value> {
    let (mut seen, mut used) = (FxHashSet::from_iter(function[body].params.iter().copied()), Vec::new());
    function.walk(body, &mut |inst| {
        let data = &function[inst];
        used.extend(data.args.iter().copied().filter(|&arg| seen.insert(arg)));
        seen.extend(data.results.iter().chain(data.regions.iter().flat_map(|&inner| &function[inner].params)));
    });
    used
}

struct OneLane<'a> {
    number: Value,
    shapes: &'a Shapes,
    values: FxHashMap<Value, Value>,
}

impl OneLane<'_> {
    /// What the lane has of a value, as a uniform one.
    fn own(&mut self, out: &mut Builder, value: Value) -> Value {
        if let Some(&own) = self.values.get(&value).or(Some(&value).filter(|&&it| self.shapes.is_uniform(it))) {
            return own;
        }
        let own = match out.function.def_inst(value).map(|inst| out.function[inst].clone()) {
            Some(data) if matches!(data.kind, InstKind::Deref(_)) => {
                let args: Values = data.args.iter().map(|&arg| self.own(out, arg)).collect();
                out.value(data.kind, &args, out.ty(value))
            }
            _ => out.op(Op::Extract, &[value, self.number]),
        };
        self.values.insert(value, own);
        own
    }
}

/// Makes uniform what still differs by lane in the copy. Its stores must spare the lanes that wait for their turn.
fn keep_to_lane(function: &mut Function, scalar: Inst, lane: Value) {
    let whole = function.body.replace(function[scalar].regions[0]);
    rewrite(function, |out, inst| match out.function[inst].kind {
        InstKind::Op(Op::LaneIndex, _) => Some(Values::from_elem(lane, 1)),
        InstKind::Store(access) => {
            out.function[inst].kind = InstKind::Store(Access { all_lanes: false, ..access });
            None
        }
        InstKind::Load(access) => {
            let address = out.function[inst].args[0];
            out.function.as_deref(address).filter(|(deref, _)| deref.ty.is_per_lane())?;
            let loaded = out.load_with(address, access);
            Some(Values::from_elem(out.op(Op::Extract, &[loaded, lane]), 1))
        }
        _ => None,
    });
    function.body = whole;
}
