//! Takes out of a divergent loop what each lane would load again and again. LLVM cannot, as the mask changes.
//!
//! ```text
//! loop (%j) from %a { if %j >= %b { exit }; %x = load %p; … }    =>    %x = if %a < %b { load %p }; loop (%j) from %a { … }
//! ```

use abreast_analysis::{IdleLanes, Objects, Shapes};
use abreast_ir::{BranchHint, Builder, Function, Inst, InstKind, Op, Region, Replacements, Type, Value, Values};
use rustc_hash::FxHashSet;

use crate::clone::Cloner;

/// Each load is compared with each store.
const MOST_STORES: usize = 64;

pub fn run(function: &mut Function, shapes: &Shapes, idle: &IdleLanes) -> bool {
    let Some(body) = function.body else { return false };
    let objects = Objects::of(function);
    let mut hoister =
        Hoister { function, shapes, idle, objects, replacements: Replacements::default(), changed: false };
    hoister.region(body);
    hoister.changed
}

struct Hoister<'a> {
    function: &'a mut Function,
    shapes: &'a Shapes,
    idle: &'a IdleLanes,
    objects: Objects,
    replacements: Replacements,
    changed: bool,
}

/// What a loop changes.
struct Changes {
    values: FxHashSet<Value>,
    /// The addresses of its stores; `None` if it has other effects.
    stores: Option<Vec<Value>>,
}

impl Hoister<'_> {
    fn region(&mut self, region: Region) {
        for inst in std::mem::take(&mut self.function[region].insts) {
            self.replacements.apply(self.function, inst);
            if matches!(self.function[inst].kind, InstKind::Loop(_)) && self.shapes.is_divergent(inst) {
                self.hoist(region, inst);
            }
            self.function[region].insts.push(inst);
            self.function[inst].regions.clone().into_iter().for_each(|inner| self.region(inner));
        }
    }

    fn hoist(&mut self, region: Region, looping: Inst) {
        let body = self.function[looping].regions[0];
        let mut inside = Vec::new();
        self.function.walk(body, &mut |inst| inside.push(inst));
        inside.iter().for_each(|&inst| self.replacements.apply(self.function, inst));
        let mut changes = Changes::of(self.function, body, &inside);
        let insts = self.function[body].insts.clone();
        let mut parts = insts.split_inclusive(|&inst| may_leave(self.function, inst));
        let (first, second) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());

        let certain = self.invariants(first, &mut changes);
        self.function[body].insts.retain(|inst| !certain.contains(inst));
        self.function[region].insts.extend(&certain);
        self.changed |= !certain.is_empty();

        let Some((&test, before)) = first.split_last() else { return };
        let before: Vec<Inst> = before.iter().copied().filter(|inst| !certain.contains(inst)).collect();
        let is_harmless = |&inst: &Inst| self.function[inst].kind.is_pure();
        let Some(stays) = stays_if(self.function, test).filter(|_| before.iter().all(is_harmless)) else { return };
        let guarded = self.invariants(second, &mut changes);
        let loads = guarded.iter().filter(|&&inst| !self.function[inst].kind.is_pure());
        let loaded: Values = loads.flat_map(|&inst| self.function[inst].results.clone()).collect();
        if loaded.iter().all(|&it| self.shapes.is_uniform(it)) {
            return;
        }
        // A uniform value would seem varying if it came out of the branch.
        let loaded: Values = loaded.into_iter().filter(|&it| !self.shapes.is_uniform(it)).collect();
        let (mut out, mut cloner) = (Builder::at_end(self.function, region), Cloner::default());
        out.span = out.function[looping].span;
        cloner.bind(&out.function[body].params, &out.function[looping].args);
        before.iter().for_each(|&inst| cloner.append(&mut out, inst));
        let condition = out.function[test].args[0];
        let condition = cloner.value(out.function, condition);
        let enters = if stays { condition } else { out.op(Op::Not, &[condition]) };
        let types: Vec<Type> = loaded.iter().map(|&it| out.ty(it)).collect();
        out.open_if(enters, BranchHint::None, &types);
        guarded.iter().for_each(|&inst| cloner.append(&mut out, inst));
        let values: Values = loaded.iter().map(|&it| cloner.value(out.function, it)).collect();
        out.yield_values(&values);
        out.open_else();
        let unused: Values = types.iter().map(|&ty| out.function.unspecified(ty)).collect();
        out.yield_values(&unused);
        loaded.iter().zip(out.close()).for_each(|(&old, new)| self.replacements.insert(old, new));
        self.changed = true;
    }

    /// Those of some instructions that give the same in each turn. They no longer count as changes.
    fn invariants(&self, insts: &[Inst], changes: &mut Changes) -> Vec<Inst> {
        let function = &*self.function;
        let mut is_invariant = |&inst: &Inst| {
            let mut parts = vec![inst];
            function[inst].regions.iter().for_each(|&inner| function.walk(inner, &mut |it| parts.push(it)));
            let made: FxHashSet<Value> = parts.iter().flat_map(|&it| function[it].results.clone()).collect();
            let repeats = |&part: &Inst| {
                let data = &function[part];
                let is_kept =
                    |stores: &Vec<Value>| stores.iter().all(|&it| self.objects.are_apart(function, it, data.args[0]));
                let fits = match data.kind {
                    InstKind::Op(op, _) => op.row().is_pure() && !op.row().reads_other_lanes() && !op.row().may_trap,
                    InstKind::Load(_) => {
                        changes.stores.as_ref().is_some_and(is_kept) && !self.idle.reads(data.results[0])
                    }
                    InstKind::If(_) => true,
                    InstKind::Yield => part != inst,
                    ref kind => kind.is_pure(),
                };
                fits && data.args.iter().all(|arg| made.contains(arg) || !changes.values.contains(arg))
            };
            let holds = parts.iter().all(repeats);
            made.iter().filter(|_| holds).for_each(|value| _ = changes.values.remove(value));
            holds
        };
        insts.iter().copied().filter(&mut is_invariant).collect()
    }
}

impl Changes {
    fn of(function: &Function, body: Region, inside: &[Inst]) -> Changes {
        let results = inside.iter().flat_map(|&inst| &function[inst].results);
        let effects =
            inside.iter().map(|&inst| &function[inst]).filter(|it| it.kind.has_effect() && !it.kind.is_guard());
        let stores: Option<Vec<Value>> = effects.map(|data| data.kind.is_store().then(|| data.args[0])).collect();
        Changes {
            values: results.chain(&function[body].params).copied().collect(),
            stores: stores.filter(|it| it.len() <= MOST_STORES),
        }
    }
}

/// Whether some lanes may not reach what follows.
fn may_leave(function: &Function, inst: Inst) -> bool {
    let mut leaves = function[inst].kind.is_guard();
    let is_exit = |kind: &InstKind| kind.is_terminator() && *kind != InstKind::Yield || kind.is_guard();
    let mut note = |inst: Inst| leaves |= is_exit(&function[inst].kind);
    function[inst].regions.iter().for_each(|&inner| function.walk(inner, &mut note));
    leaves
}

/// For a branch that is nothing but an exit: its condition in the lanes that go on.
fn stays_if(function: &Function, test: Inst) -> Option<bool> {
    let (InstKind::If(_), &[then, other]) = (&function[test].kind, &function[test].regions[..]) else { return None };
    let stays = |arm: Region| matches!(function[arm].insts[..], [end] if function[end].kind == InstKind::Yield);
    let is_bare = [then, other].iter().all(|&arm| function[arm].insts.len() == 1);
    (is_bare && stays(then) != stays(other)).then(|| stays(then))
}
