//! Replaces loads of scalar locals with the values stored there, building SSA. Dead code takes the stores afterwards.
//!
//! ```text
//! store %x, 0; if %c { store %x, 1 }; %y = load %x    =>    %y = if %c { yield 1 } else { yield 0 }
//! ```
//!
//! An SSA value follows each lane's own path. Two kinds of load see more than that, and stay until the function is in
//! gang form: of a gang variable that was stored under divergence, and of a lane variable whose idle lanes are read.

use std::mem;

use abreast_ir::{Builder, Function, Inst, InstKind, Region, Replacements, Step, Type, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use abreast_analysis::{IdleLanes, Shapes};

/// What a variable holds; `None` where only memory knows.
type State = Option<Held>;

#[derive(Clone, Copy, PartialEq)]
struct Held {
    value: Value,
    /// Whether that is so in the idle lanes too.
    whole: bool,
}

#[derive(Clone, Copy)]
struct Variable {
    ty: Type,
    per_lane: bool,
    /// Whether a store on one path can reach the lanes on another: in gang memory, or by turning all lanes on.
    crosses_paths: bool,
    /// How many constructs are around its declaration.
    depth: usize,
}

/// With `keep_named`, the variables that a debugger shows stay in memory.
pub fn run(function: &mut Function, shapes: &Shapes, idle: &IdleLanes, keep_named: bool) -> bool {
    let Some(body) = function.body else { return false };
    let mut survey = Survey { keep_named, ..Survey::default() };
    survey.region(function, body);
    survey.variables.retain(|&local, _| !survey.escaped.contains(local) && survey.loaded.contains(local));
    if survey.variables.is_empty() {
        return false;
    }
    let all_on = !function.signature.takes_mask;
    let mut promoter = Promoter {
        function,
        shapes,
        idle,
        variables: survey.variables,
        stored: survey.stored,
        states: SecondaryMap::new(),
        edges: FxHashMap::default(),
        replacements: Replacements::default(),
        changed: false,
    };
    for stored in promoter.stored.values_mut() {
        stored.retain(|local| promoter.variables.contains_key(local));
    }
    promoter.region(body, None, all_on);
    promoter.changed
}

#[derive(Default)]
struct Survey {
    keep_named: bool,
    variables: FxHashMap<Value, Variable>,
    escaped: EntitySet<Value>,
    loaded: EntitySet<Value>,
    /// For each construct, the variables from outside that are stored in it.
    stored: FxHashMap<Inst, Vec<Value>>,
    noted: FxHashSet<(Inst, Value)>,
    open: Vec<Inst>,
}

impl Survey {
    fn region(&mut self, function: &Function, region: Region) {
        for &inst in &function[region].insts {
            let data = &function[inst];
            let variable = data.args.first().and_then(|first| self.variables.get(first)).copied();
            let addresses = match (&data.kind, variable, data.args.as_slice()) {
                (InstKind::Deref(deref), _, []) => {
                    if let (Step::Local(local), Some(ty)) = (&deref.step, deref.ty.as_value())
                        && !(self.keep_named && local.debug.is_some())
                    {
                        let per_lane = deref.ty.is_per_lane();
                        let variable = Variable { ty, per_lane, crosses_paths: !per_lane, depth: self.open.len() };
                        self.variables.insert(data.results[0], variable);
                    }
                    0
                }
                (InstKind::Load(_), Some(variable), &[local]) if function.ty(data.results[0]) == variable.ty => {
                    self.loaded.insert(local);
                    1
                }
                (InstKind::Store(_), Some(variable), &[local, value]) if function.ty(value) == variable.ty => {
                    let around = self.open[variable.depth..].iter().rev();
                    for &construct in around.take_while(|&&construct| self.noted.insert((construct, local))) {
                        self.stored.entry(construct).or_default().push(local);
                        if matches!(function[construct].kind, InstKind::Unmasked | InstKind::Foreach(_)) {
                            self.variables.insert(local, Variable { crosses_paths: true, ..variable });
                        }
                    }
                    1
                }
                _ => 0,
            };
            self.escaped.extend(data.args[addresses..].iter().copied().filter(|&arg| function.ty(arg) == Type::PTR));
            self.open.push(inst);
            for &inner in &data.regions {
                self.region(function, inner);
            }
            self.open.pop();
        }
    }
}

struct Promoter<'a> {
    function: &'a mut Function,
    shapes: &'a Shapes,
    idle: &'a IdleLanes,
    variables: FxHashMap<Value, Variable>,
    stored: FxHashMap<Inst, Vec<Value>>,
    states: SecondaryMap<Value, State>,
    /// For each open construct, the terminators that lead to its end, with the states of what it stores.
    edges: FxHashMap<Inst, Vec<(Inst, Vec<State>)>>,
    replacements: Replacements,
    changed: bool,
}

impl Promoter<'_> {
    fn region(&mut self, region: Region, construct: Option<Inst>, mut all_on: bool) {
        for inst in mem::take(&mut self.function[region].insts) {
            self.replacements.apply(self.function, inst);
            let data = &self.function[inst];
            let local = data.args.first().copied().filter(|first| self.variables.contains_key(first));
            match (&data.kind, local, construct) {
                (InstKind::Deref(_), ..) => {
                    let local = data.results[0];
                    if let Some(variable) = self.variables.get(&local) {
                        self.states[local] = Some(Held { value: self.function.unspecified(variable.ty), whole: true });
                    }
                }
                (InstKind::Load(_), Some(local), _) => {
                    let result = data.results[0];
                    if let Some(held) = self.states[local].filter(|held| held.whole || !self.idle.reads(result)) {
                        self.replacements.insert(result, held.value);
                        self.changed = true;
                        continue;
                    }
                }
                (InstKind::Store(access), Some(local), _) => {
                    let (value, per_lane) = (data.args[1], self.variables[&local].per_lane);
                    let held = Held { value, whole: all_on || access.all_lanes || !per_lane };
                    self.states[local] = Some(held).filter(|_| per_lane || self.shapes.is_uniform(value));
                }
                (InstKind::Yield, _, Some(owner)) if matches!(self.function[owner].kind, InstKind::Loop(_)) => {
                    self.pass_on(region, owner, inst);
                }
                (&InstKind::Exit(target), ..) | (InstKind::Yield, _, Some(target)) => {
                    let states = self.states_of(target);
                    self.edges.entry(target).or_default().push((inst, states));
                }
                _ if !data.regions.is_empty() => {
                    self.construct(region, inst, all_on);
                    all_on &= !self.shapes.loses_lanes(inst);
                }
                _ => {}
            }
            self.function[region].insts.push(inst);
        }
    }

    fn stored_in(&self, construct: Inst) -> Vec<Value> {
        self.stored.get(&construct).cloned().unwrap_or_default()
    }

    fn states_of(&self, construct: Inst) -> Vec<State> {
        self.stored.get(&construct).into_iter().flatten().map(|&local| self.states[local]).collect()
    }

    /// Gives the variables that a loop stores to its entry or to its yield.
    fn pass_on(&mut self, region: Region, looping: Inst, edge: Inst) {
        for local in self.stored_in(looping) {
            let value = match self.states[local] {
                Some(held) => held.value,
                None => {
                    let mut builder = Builder::at_end(self.function, region);
                    builder.span = builder.function[edge].span;
                    builder.load(local)
                }
            };
            self.function[edge].args.push(value);
        }
    }

    fn construct(&mut self, outer: Region, inst: Inst, all_on: bool) {
        let (stored, before) = (self.stored_in(inst), self.states_of(inst));
        let (kind, regions) = (self.function[inst].kind.clone(), self.function[inst].regions.clone());
        let divergent = self.shapes.is_divergent(inst);
        let all_on_inside = self.shapes.all_on_inside(self.function, inst, all_on);
        if matches!(kind, InstKind::Loop(_)) {
            self.pass_on(outer, inst, inst);
        }
        for (position, &region) in regions.iter().enumerate() {
            for (&local, &state) in stored.iter().zip(&before) {
                let Variable { ty, per_lane, crosses_paths, .. } = self.variables[&local];
                self.states[local] = match kind {
                    InstKind::Foreach(_) => None,
                    InstKind::If(_) if position == 1 && divergent && crosses_paths => None,
                    // The first arm may have changed the lanes that are idle now.
                    InstKind::If(_) if position == 1 && divergent => state.map(|held| Held { whole: false, ..held }),
                    InstKind::Loop(_) => Some(Held {
                        value: self.function.add_param(region, ty),
                        whole: !per_lane || (all_on_inside && state.is_none_or(|held| held.whole)),
                    }),
                    _ => state,
                };
            }
            self.region(region, Some(inst), all_on_inside);
        }
        let edges = self.edges.remove(&inst).unwrap_or_default();
        let all_on_after = all_on && !self.shapes.loses_lanes(inst);
        for (position, &local) in stored.iter().enumerate() {
            let Variable { ty, crosses_paths, .. } = self.variables[&local];
            let joins = !(matches!(kind, InstKind::Foreach(_)) || (crosses_paths && divergent));
            let incoming: Option<Vec<Held>> = edges.iter().map(|(_, states)| states[position]).collect();
            self.states[local] = incoming.filter(|_| joins).map(|incoming| {
                for ((edge, _), held) in edges.iter().zip(&incoming) {
                    self.function[*edge].args.push(held.value);
                }
                let whole = (all_on_after && before[position].is_none_or(|held| held.whole))
                    || (!divergent && incoming.iter().all(|held| held.whole));
                Held { value: self.function.add_result(inst, ty), whole }
            });
        }
    }
}
