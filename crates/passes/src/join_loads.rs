//! Loads the members of a record at a varying address together, so that they share its address and a transpose.
//!
//! ```text
//! %x = load %r.x; if %c { %y = load %r.y }; %z = load %r.z    =>    %x = load %r.x; %z = load %r.z; %y = load %r.y; if %c { }
//! %x = load %r.pair[%i]                                       =>    %x = select %i, (load %r.pair[1]), (load %r.pair[0])
//! ```

use std::ops::Range;

use abreast_analysis::{Affine, IdleLanes, Objects, Shape, Shapes, are_equal, range};
use abreast_ir::{
    BranchHint, Builder, Function, Inst, InstKind, Layout, MemKind, Op, Region, Replacements, Step, Type, Value,
    Values, rewrite,
};
use rustc_hash::FxHashMap;

/// The longest array that is loaded whole.
const MOST_ELEMENTS: u64 = 4;
/// How far apart the members may be that are loaded together: if each lane needs them, and if it only may.
const NEEDED_BYTES: i64 = 128;
const SPECULATED_BYTES: i64 = 32;
const REMEMBERED: usize = 16;

/// Replaces each load from a short array in a record with a choice among its elements.
pub fn select_elements(function: &mut Function, shapes: &Shapes) -> bool {
    rewrite(function, |out, inst| {
        let (InstKind::Load(_), &[address]) = (&out.function[inst].kind, &out.function[inst].args[..]) else {
            return None;
        };
        let (array, index, length) = short_array(out.function, shapes, address)?;
        let mut chosen = None;
        for position in 0..length as i64 {
            let at = out.int(Type::I32, position);
            let (element, is_named) = (out.element(array, at), out.op_int(Op::Eq, index, position));
            let loaded = out.load(element);
            chosen = Some(chosen.map_or(loaded, |earlier| out.select(is_named, loaded, earlier)));
        }
        Some(Values::from_elem(chosen?, 1))
    })
}

/// The array, the index and the length, if an address is an element of a short array at a varying address.
fn short_array(function: &Function, shapes: &Shapes, address: Value) -> Option<(Value, Value, u64)> {
    let (element, &[array, index]) = function.as_deref(address)? else { return None };
    let (member, &[record]) = function.as_deref(array)? else { return None };
    let (&Step::Member(position), &MemKind::Array { length: length @ 2..=MOST_ELEMENTS, .. }) =
        (&member.step, member.ty.kind())
    else {
        return None;
    };
    // The last member may be longer than it is declared.
    let bounds = range(function, index);
    let is_bounded = function.as_deref(record)?.0.ty.part(position + 1).is_some()
        || bounds.is_natural() && bounds.most < length.into();
    let is_scattered = shapes.get(array) == Shape::Varying && !shapes.is_uniform(index) && !element.ty.is_per_lane();
    (element.step == Step::Element && is_scattered && is_bounded).then_some((array, index, length))
}

/// With `has_checks`, a likely branch around loads is a bounds check, as in a shader.
pub fn run(function: &mut Function, shapes: &Shapes, idle: &IdleLanes, layout: Layout, has_checks: bool) -> bool {
    let Some(body) = function.body else { return false };
    let mut search = Search {
        function,
        objects: Objects::of(function),
        shapes,
        idle,
        layout,
        has_checks,
        stretches: 0,
        groups: Vec::new(),
    };
    search.region(body, &mut Vec::new());
    let groups = search.groups;
    let (mut replacements, mut added) = (Replacements::default(), FxHashMap::<Inst, Region>::default());
    for group in groups {
        let later = group.movable();
        if !later.is_empty() {
            let region = function.new_region(&[]);
            later
                .into_iter()
                .for_each(|load| group.load_early(&mut Builder::at_end(function, region), load, &mut replacements));
            added.insert(group.first.inst, region);
        }
    }
    rewrite(function, |out, inst| {
        replacements.apply(out.function, inst);
        let region = *added.get(&inst)?;
        for load in std::mem::take(&mut out.function[region].insts) {
            replacements.apply(out.function, load);
            out.append(load);
        }
        None
    });
    !added.is_empty()
}

#[derive(Clone)]
struct Load {
    inst: Inst,
    record: Value,
    bytes: Range<i64>,
    /// The bounds check that holds nothing but loads, of which this is one.
    check: Option<Inst>,
    /// Loads with the same number here are made by the same lanes.
    stretch: u32,
}

/// The loads of a record that nothing writes between the first and them.
struct Group {
    first: Load,
    later: Vec<Load>,
}

impl Group {
    /// Memory is known to be there between the members that are loaded anyway, and wherever a check has passed.
    fn movable(&self) -> Vec<&Load> {
        let widened = |hull: &Range<i64>, load: &Load| hull.start.min(load.bytes.start)..hull.end.max(load.bytes.end);
        let (mut movable, mut hull) = (Vec::new(), self.first.bytes.clone());
        for is_needed in [true, false] {
            for load in self.later.iter().filter(|it| (it.stretch == self.first.stretch) == is_needed) {
                let wider = widened(&hull, load);
                let is_there = is_needed || wider == hull || self.first.check.is_some();
                if is_there && wider.end - wider.start <= if is_needed { NEEDED_BYTES } else { SPECULATED_BYTES } {
                    movable.push(load);
                    hull = wider;
                }
            }
        }
        movable
    }

    fn load_early(&self, out: &mut Builder, load: &Load, replacements: &mut Replacements) {
        let data = out.function[load.inst].clone();
        out.span = data.span;
        let address = rebuilt(out, data.args[0], load.record, self.first.record);
        let ty = out.ty(data.results[0]);
        let mut loaded = out.value(data.kind, &[address], ty);
        if let Some(check) = self.first.check.filter(|&it| Some(it) != load.check) {
            for (arm, value) in out.function[check].regions.clone().into_iter().zip([loaded, out.int(ty, 0)]) {
                let end = out.function.terminator(arm);
                out.function[end].args.push(value);
            }
            loaded = out.function.add_result(check, ty);
        }
        replacements.insert(data.results[0], loaded);
    }
}

/// The same part of an equal record.
fn rebuilt(out: &mut Builder, part: Value, record: Value, equal: Value) -> Value {
    let Some(inst) = out.function.def_inst(part).filter(|_| part != record) else { return equal };
    let mut data = out.function[inst].clone();
    data.args[0] = rebuilt(out, data.args[0], record, equal);
    out.value(data.kind, &data.args, Type::PTR)
}

struct Search<'a> {
    function: &'a Function,
    objects: Objects,
    shapes: &'a Shapes,
    idle: &'a IdleLanes,
    layout: Layout,
    has_checks: bool,
    stretches: u32,
    groups: Vec<Group>,
}

impl Search<'_> {
    /// `open` has the positions of the groups that later loads may join.
    fn region(&mut self, region: Region, open: &mut Vec<usize>) {
        let (function, mut stretch) = (self.function, self.new_stretch());
        for &inst in &function[region].insts {
            self.close_written(inst, open);
            if let Some(arm) = self.checked_loads(inst) {
                function[arm].insts.iter().for_each(|&load| _ = self.join(load, Some(inst), stretch, open));
                continue;
            }
            self.join(inst, None, stretch, open);
            let mut may_leave = function[inst].kind.has_effect() && !function[inst].kind.is_store();
            for &inner in &function[inst].regions {
                let turns_on = matches!(function[inst].kind, InstKind::Unmasked | InstKind::Foreach(_));
                let mut inside = if turns_on { Vec::new() } else { open.clone() };
                function.walk(inner, &mut |it| {
                    may_leave |=
                        matches!(function[it].kind, InstKind::Exit(_) | InstKind::Return | InstKind::Unreachable);
                    self.close_written(it, open);
                });
                inside.retain(|it| open.contains(it) || !matches!(function[inst].kind, InstKind::Loop(_)));
                self.region(inner, &mut inside);
            }
            stretch = if may_leave { self.new_stretch() } else { stretch };
        }
    }

    fn new_stretch(&mut self) -> u32 {
        self.stretches += 1;
        self.stretches
    }

    /// The arm of a bounds check that only loads.
    fn checked_loads(&self, inst: Inst) -> Option<Region> {
        let (function, data) = (self.function, &self.function[inst]);
        let only_loads = |&arm: &Region| {
            let mut kinds = function[arm].insts.iter().map(|&it| &function[it].kind);
            kinds.all(|kind| kind.is_pure() || matches!(kind, InstKind::Load(_) | InstKind::Yield))
        };
        let is_check =
            self.has_checks && data.kind == InstKind::If(BranchHint::Likely) && !self.shapes.is_uniform(data.args[0]);
        let is_comparison = || matches!(function.as_op(data.args[0]), Some((Op::ULt | Op::And, _)));
        (is_check
            && is_comparison()
            && data.regions.iter().all(only_loads)
            && function[data.regions[1]].insts.len() == 1)
            .then(|| data.regions[0])
    }

    fn close_written(&self, inst: Inst, open: &mut Vec<usize>) {
        let data = &self.function[inst];
        if data.kind.has_effect() {
            let is_apart = |record| data.kind.is_store() && self.objects.are_apart(self.function, record, data.args[0]);
            open.retain(|&group| is_apart(self.groups[group].first.record));
        }
    }

    fn join(&mut self, inst: Inst, check: Option<Inst>, stretch: u32, open: &mut Vec<usize>) -> Option<()> {
        let (function, data) = (self.function, &self.function[inst]);
        let (InstKind::Load(_), &[address]) = (&data.kind, &data.args[..]) else { return None };
        let ty = &function.as_deref(address)?.0.ty;
        (self.shapes.get(address) == Shape::Varying && !ty.is_per_lane() && !self.idle.reads(data.results[0]))
            .then_some(())?;
        let record = record_of(function, address);
        let [start, offset] =
            [record, address].map(|it| Affine::of_address(function, self.layout, it, &|_, _, _| false).1.constant);
        let offset = i64::from(i32::try_from(offset.wrapping_sub(start)).ok()?);
        let load = Load { inst, record, bytes: offset..offset + ty.size(self.layout) as i64, check, stretch };
        let condition = |load: &Load| load.check.map(|check| function[check].args[0]);
        let fits = |first: &Load| are_equal(function, first.record, record) && condition(first) == condition(&load);
        match open.iter().find(|&&group| fits(&self.groups[group].first)) {
            Some(&group) => self.groups[group].later.push(load),
            None => {
                open.drain(..open.len().saturating_sub(REMEMBERED));
                open.push(self.groups.len());
                self.groups.push(Group { first: load, later: Vec::new() });
            }
        }
        Some(())
    }
}

/// The deref of which another is a part by a constant path.
fn record_of(function: &Function, mut part: Value) -> Value {
    loop {
        part = match function.as_deref(part) {
            Some((deref, &[parent])) if matches!(deref.step, Step::Member(_)) => parent,
            Some((deref, &[parent, index])) if deref.step == Step::Element && function.as_int(index).is_some() => {
                parent
            }
            _ => return part,
        };
    }
}
