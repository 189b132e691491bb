//! Where both arms of a divergent `if` store to one place, stores once after it, under the wider mask.
//!
//! ```text
//! if %c { store a[%i], %x } else { store a[%i], %y }    =>    %v = if %c { yield %x } else { yield %y }; store a[%i], %v
//! ```

use abreast_ir::{Builder, Function, Inst, InstKind, Layout, Region, Value};
use cranelift_entity::EntitySet;

use abreast_analysis::{IdleLanes, Objects, Shapes, are_equal, lanes_are_apart};

/// Comparing stores takes time with the square of their number.
const MOST_INSTS: usize = 400;

#[derive(Clone, Copy)]
struct Facts<'a> {
    objects: &'a Objects,
    shapes: &'a Shapes,
    idle: &'a IdleLanes,
    layout: Layout,
}

pub fn run(function: &mut Function, shapes: &Shapes, idle: &IdleLanes, layout: Layout) -> bool {
    let objects = &Objects::of(function);
    function.body.is_some_and(|body| merge_in(function, Facts { objects, shapes, idle, layout }, body))
}

fn merge_in(function: &mut Function, facts: Facts, region: Region) -> bool {
    let mut changed = false;
    for inst in std::mem::take(&mut function[region].insts) {
        for inner in function[inst].regions.clone() {
            changed |= merge_in(function, facts, inner);
        }
        function[region].insts.push(inst);
        if let [then, other] = function[inst].regions[..]
            && facts.shapes.is_divergent(inst)
            && !facts.shapes.loses_lanes(inst)
        {
            while let Some(stores) = find_pair(function, facts, [then, other]) {
                sink(function, region, inst, stores);
                changed = true;
            }
        }
    }
    changed
}

fn find_pair(
    function: &Function,
    Facts { objects, shapes, idle, layout }: Facts,
    arms: [Region; 2],
) -> Option<[Inst; 2]> {
    let mut all = Vec::new();
    for arm in arms {
        (function[function.terminator(arm)].kind == InstKind::Yield).then_some(())?;
        function.walk(arm, &mut |inst| all.push(inst));
    }
    // Each lane must have a place of its own, or the order of the arms would show.
    let is_own = |&store: &Inst| {
        let data = &function[store];
        matches!(data.kind, InstKind::Store(access) if !access.all_lanes)
            && lanes_are_apart(function, shapes, layout, data.args[0])
    };
    let then_end = function.terminator(arms[0]);
    let [firsts, seconds] = arms.map(|arm| function[arm].insts.iter().copied().filter(is_own));
    firsts.filter(|_| all.len() <= MOST_INSTS).find_map(|first| {
        let address = function[first].args[0];
        let second = seconds.clone().find(|&second| are_equal(function, address, function[second].args[0]))?;
        let is_undisturbed = |&inst: &Inst| match function[inst].kind {
            _ if inst == first || inst == second => true,
            // In `a[i] = f(a[i])` each lane reads its own place, and does so first.
            InstKind::Load(_)
                if are_equal(function, address, function[inst].args[0]) && !idle.reads(function.result(inst)) =>
            {
                let next = all.iter().skip_while(|&&it| it != inst).find(|it| [first, second, then_end].contains(it));
                next.is_some_and(|&it| it != then_end)
            }
            InstKind::Load(_) | InstKind::Store(_) => objects.are_apart(function, address, function[inst].args[0]),
            ref kind => !kind.has_effect(),
        };
        all.iter().all(is_undisturbed).then_some([first, second])
    })
}

fn sink(function: &mut Function, region: Region, branch: Inst, stores: [Inst; 2]) {
    let mut inside = EntitySet::new();
    for (arm, store) in function[branch].regions.clone().into_iter().zip(stores) {
        inside.extend(function[arm].insts.iter().copied());
        let (end, value) = (function.terminator(arm), function[store].args[1]);
        function[end].args.push(value);
        function[arm].insts.retain(|&inst| inst != store);
    }
    let data = function[stores[0]].clone();
    let value = function.add_result(branch, function.ty(data.args[1]));
    let mut out = Builder::at_end(function, region);
    out.span = data.span;
    let address = recompute(&mut out, data.args[0], &inside);
    out.inst(data.kind, &[address, value], &[]);
}

/// Both arms compute the value alike, so whatever of it is inside one is pure.
fn recompute(out: &mut Builder, value: Value, inside: &EntitySet<Inst>) -> Value {
    let Some(inst) = out.function.def_inst(value).filter(|&inst| inside.contains(inst)) else { return value };
    let data = out.function[inst].clone();
    let args: Vec<Value> = data.args.iter().map(|&arg| recompute(out, arg, inside)).collect();
    out.value(data.kind, &args, out.ty(value))
}
