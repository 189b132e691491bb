//! Carries values and variables from phase to phase.
//!
//! ```text
//! %v = local lanes(T)                       %frames = local [gangs x lanes(T)]
//! foreach { store %v, … }           =>      foreach { store %frames[subgroup_id], … }
//! ```

use std::mem;

use abreast_ir::ops::Meaning;
use abreast_ir::scopes::{Carrier, repair_scopes};
use abreast_ir::shader::SystemValue;
use abreast_ir::{Access, Builder, Function, Inst, InstKind, MemType, Module, Op, Region, Replacements, Value};
use abreast_passes::Shapes;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::plan::Plan;
use super::split::Split;
use crate::copies::matrices::overwrites;
use crate::edit::body;
use crate::variables::{system_deref, system_value};

/// The most operations that are repeated to save a store and a load.
const RECOMPUTED_OPERATIONS: u32 = 12;

/// `shapes` are those from before the split, when each value's definition was still in sight.
pub fn run(
    function: &mut Function,
    module: &mut Module,
    plan: &Plan,
    shapes: &Shapes,
    Split { homes, is_running }: Split,
    invocations: u32,
) {
    let carrier = Frames { scope: body(function), cheap: cheap_values(function, module, plan), shapes, homes };
    repair_scopes(function, &carrier);

    let mut uses = Uses::default();
    uses.collect(function, body(function), 0);
    let gangs = invocations.div_ceil(module.layout().width);
    let mut by_phase: Vec<(Region, Vec<Value>)> = uses.phases.into_iter().map(|phase| (phase, Vec::new())).collect();
    for Variable { local, region, phases, is_in_loop, .. } in
        uses.variables.into_iter().filter(|it| it.local != is_running)
    {
        let declaration = function.def_inst(local).expect("a local is declared");
        if let [only] = &phases[..]
            && !(is_in_loop && may_read_old_contents(function, by_phase[*only].0, local))
        {
            function[region].insts.retain(|&inst| inst != declaration);
            function[by_phase[*only].0].insts.insert(0, declaration);
        } else if let InstKind::Deref(deref) = &mut function[declaration].kind {
            deref.ty = MemType::array(deref.ty.clone(), gangs.into(), deref.ty.size(module.layout()));
            phases.into_iter().for_each(|phase| by_phase[phase].1.push(local));
        }
    }
    for (phase, frames) in by_phase.into_iter().filter(|(_, frames)| !frames.is_empty()) {
        index_frames(function, module, phase, &frames);
    }
}

/// Whether a region may use a variable before it has overwritten all of it.
fn may_read_old_contents(function: &Function, region: Region, local: Value) -> bool {
    for data in function[region].insts.iter().map(|&inst| &function[inst]) {
        if data.args.contains(&local) {
            return !overwrites(&data.kind) || data.args[1..].contains(&local);
        } else if data.regions.iter().any(|&inner| may_read_old_contents(function, inner, local)) {
            return true;
        }
    }
    false
}

/// Makes a phase use its own gang's element of each of `frames`.
fn index_frames(function: &mut Function, module: &mut Module, phase: Region, frames: &[Value]) {
    let mut users = Vec::new();
    function.walk(phase, &mut |inst| users.push(inst));
    let insts = mem::take(&mut function[phase].insts);
    let mut builder = Builder::at_end(function, phase);
    let gang = system_deref(&mut builder, module, SystemValue::SubgroupId);
    let gang = builder.load(gang);
    let mut replacements = Replacements::default();
    frames.iter().for_each(|&frame| replacements.insert(frame, builder.element(frame, gang)));
    users.into_iter().for_each(|inst| replacements.apply(function, inst));
    function[phase].insts.extend(insts);
}

struct Frames<'a> {
    scope: Region,
    cheap: EntitySet<Value>,
    shapes: &'a Shapes,
    homes: FxHashMap<Value, Value>,
}

impl Carrier for Frames<'_> {
    fn scope(&self) -> Region {
        self.scope
    }

    fn recomputes(&self, value: Value) -> bool {
        self.cheap.contains(value)
    }

    fn home(&self, value: Value) -> Option<Value> {
        self.homes.get(&value).copied()
    }

    /// A cross-lane row in a later phase may read the lanes that are off.
    fn storage(&self, function: &Function, value: Value) -> (MemType, Access) {
        let ty = MemType::value(function.ty(value));
        if self.shapes.is_uniform(value) {
            (ty, Access::default())
        } else {
            (ty.per_lane(), Access { all_lanes: true, ..Access::default() })
        }
    }
}

/// The values that follow in a few steps from system values and from what is the same in the workgroup. Computing
/// them again also keeps their shapes, which memory would lose.
fn cheap_values(function: &Function, module: &Module, plan: &Plan) -> EntitySet<Value> {
    let mut steps: FxHashMap<Value, u32> = FxHashMap::default();
    let mut cheap = EntitySet::new();
    for inst in function.all_insts() {
        let data = &function[inst];
        let is_repeatable = match data.kind {
            InstKind::Op(op, _) => {
                (matches!(op.row().meaning, Meaning::Lane(_)) && !is_slow(op)) || op == Op::LaneIndex
            }
            InstKind::Load(_) => system_value(function, module, data.args[0]).is_some(),
            _ => false,
        };
        let steps_to = |&arg: &Value| if plan.is_uniform(arg) { Some(0) } else { steps.get(&arg).copied() };
        let total = data.args.iter().map(steps_to).sum::<Option<u32>>();
        if let Some(total) = total.filter(|&total| is_repeatable && total < RECOMPUTED_OPERATIONS) {
            steps.insert(data.results[0], total + 1);
            cheap.insert(data.results[0]);
        }
    }
    cheap
}

fn is_slow(op: Op) -> bool {
    matches!(op, Op::FDiv | Op::Sqrt | Op::Ldexp)
}

/// A variable that is declared outside the phases.
struct Variable {
    local: Value,
    region: Region,
    loops_around: usize,
    /// The phases that use it, by their place in [`Uses::phases`].
    phases: Vec<usize>,
    /// Whether one of them may run again while the variable lives.
    is_in_loop: bool,
}

#[derive(Default)]
struct Uses {
    phases: Vec<Region>,
    variables: Vec<Variable>,
    positions: FxHashMap<Value, usize>,
}

impl Uses {
    fn collect(&mut self, function: &Function, region: Region, loops_around: usize) {
        for &inst in &function[region].insts {
            let data = &function[inst];
            if let InstKind::Foreach(_) = data.kind {
                self.phases.push(data.regions[0]);
                function.walk(data.regions[0], &mut |user| self.note(function, user, loops_around));
            } else if let Some(&local) = data.results.first().filter(|&&result| function.is_local(result)) {
                self.positions.insert(local, self.variables.len());
                self.variables.push(Variable { local, region, loops_around, phases: Vec::new(), is_in_loop: false });
            } else {
                let loops_inside = loops_around + usize::from(matches!(data.kind, InstKind::Loop(_)));
                data.regions.iter().for_each(|&inner| self.collect(function, inner, loops_inside));
            }
        }
    }

    fn note(&mut self, function: &Function, user: Inst, loops_around: usize) {
        let phase = self.phases.len() - 1;
        for &position in function[user].args.iter().filter_map(|arg| self.positions.get(arg)) {
            let variable = &mut self.variables[position];
            variable.phases.extend((variable.phases.last() != Some(&phase)).then_some(phase));
            variable.is_in_loop |= loops_around > variable.loops_around;
        }
    }
}
