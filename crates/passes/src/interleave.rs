//! Chooses the `foreach` loops whose gangs run several at a time, as one wider vector.
//!
//! That pays where an inner loop or a long chain of operations waits on its own results, or where the data is narrow.
//! It is allowed where no gang can tell: the body looks at no other lane, and each gang writes only elements of its own
//! that no other reads. Sums and the like, which go from gang to gang, are done for one after another.

use abreast_ir::{Fill, Function, Gangs, Inst, InstKind, Layout, Region, Scalar, Step, Value};
use abreast_target::Feature;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use abreast_analysis::loops::constant_length;
use abreast_analysis::{Accumulation, Objects, Shape, Shapes, are_equal, lanes_are_apart};
use abreast_cost::{Chain, Model, size};

const MOST_GANGS: u32 = 4;
/// The multipliers of a core, each of which needs a sum for every cycle of its latency.
const MULTIPLIERS: u32 = 2;
/// A ballot has 64 bits.
const MOST_LANES: u32 = 64;
/// In a loop that lanes leave one by one, more would only wait for the slowest.
const MOST_DIVERGING_LANES: u32 = 32;
const MOST_SIZE: usize = 320;
/// How many iterations of a loop are in the window in which a core finds work by itself.
const ITERATIONS_IN_WINDOW: u32 = 3;

pub fn run(function: &mut Function, shapes: &Shapes, model: &Model, layout: Layout) -> bool {
    let (objects, mut changed) = (Objects::of(function), false);
    for inst in function.all_insts() {
        if let InstKind::Foreach(gangs @ Gangs { fill: Fill::Any, interleaved: 1, .. }) = function[inst].kind {
            let are_apart = |a, b| objects.are_apart(function, a, b);
            let interleaved = choose(function, shapes, model, layout, &objects, inst, &are_apart);
            function[inst].kind = InstKind::Foreach(Gangs { interleaved, ..gangs });
            changed |= interleaved != gangs.interleaved;
        }
    }
    changed
}

/// Says of the address of a store and of another access whether different lanes can meet there.
pub type AreApart<'a> = &'a dyn Fn(Value, Value) -> bool;

/// How many gangs of a `foreach` should run at once.
pub fn choose(
    function: &Function,
    shapes: &Shapes,
    model: &Model,
    layout: Layout,
    objects: &Objects,
    foreach: Inst,
    are_apart: AreApart,
) -> u32 {
    let body = function[foreach].regions[0];
    let is_private = |it: &Accumulation| !it.is_scattered && !it.variables.iter().any(|&it| objects.escapes(it));
    let accumulation = (size(function, body) <= MOST_SIZE).then(|| Accumulation::of(function, foreach));
    let Some(accumulation) = accumulation.flatten().filter(is_private) else { return 1 };
    if !gangs_are_independent(function, shapes, layout, body, &accumulation, are_apart) {
        return 1;
    }
    let most_lanes = constant_length(function, foreach).map_or(MOST_LANES, |it| it.clamp(0, MOST_LANES.into()) as u32);
    let gangs = gangs_worth_running(function, shapes, body, &accumulation, model).min(most_lanes / model.target.width);
    1 << gangs.max(1).ilog2()
}

pub fn gangs_are_independent(
    function: &Function,
    shapes: &Shapes,
    layout: Layout,
    body: Region,
    accumulation: &Accumulation,
    are_apart: AreApart,
) -> bool {
    let (mut inside, mut in_loop) = (EntitySet::new(), EntitySet::new());
    let (mut insts, mut accesses) = (Vec::new(), Vec::new());
    inside.extend(function[body].params.iter().copied());
    function.walk(body, &mut |inst| insts.push(inst));
    for &inst in &insts {
        let data = &function[inst];
        let sees_no_other_lane = match &data.kind {
            _ if accumulation.contains(inst) => {
                let is_number = |&arg: &Value| function.ty(arg).scalar != Scalar::Ptr || function.is_local(arg);
                data.args.iter().all(is_number)
            }
            kind if kind.is_guard() => true,
            InstKind::Op(op, _) => op.row().is_pure() && !op.row().reads_other_lanes(),
            InstKind::Deref(deref) => !matches!(deref.step, Step::Local(_)),
            InstKind::Load(_) | InstKind::Store(_) => {
                accesses.push((data.args[0], matches!(data.kind, InstKind::Store(_))));
                function.as_deref(data.args[0]).is_some_and(|(deref, _)| !deref.ty.is_per_lane())
            }
            InstKind::Loop(_) => {
                function.walk(data.regions[0], &mut |it| in_loop.extend(function[it].results.iter().copied()));
                true
            }
            kind => matches!(kind, InstKind::Block | InstKind::If(_)) || kind.is_terminator(),
        };
        if !sees_no_other_lane || data.args.iter().any(|&arg| !inside.contains(arg) && !shapes.is_uniform(arg)) {
            return false;
        }
        inside.extend(data.results.iter().chain(data.regions.iter().flat_map(|&it| &function[it].params)).copied());
    }
    let is_own = |written: Value| {
        // An offset that differs between gangs could make two of them meet.
        let place = element_of(function, written);
        lanes_are_apart(function, shapes, layout, place)
            && !in_loop.contains(place)
            && accesses
                .iter()
                .all(|&(it, _)| are_equal(function, element_of(function, it), place) || are_apart(written, it))
    };
    accesses.iter().all(|&(address, is_store)| !is_store || is_own(address))
}

/// The deref that a member is part of.
fn element_of(function: &Function, mut address: Value) -> Value {
    while let Some((deref, &[parent])) = function.as_deref(address)
        && matches!(deref.step, Step::Member(_))
    {
        address = parent;
    }
    address
}

/// The fewest that any inner loop wants.
fn gangs_worth_running(
    function: &Function,
    shapes: &Shapes,
    body: Region,
    accumulation: &Accumulation,
    model: &Model,
) -> u32 {
    let (mut wanted, mut diverges) = (Vec::new(), false);
    function.walk(body, &mut |inst| {
        if matches!(function[inst].kind, InstKind::Loop(_)) {
            wanted.extend(gangs_for_loop(function, shapes, function[inst].regions[0], model));
            diverges |= shapes.is_divergent(inst);
        }
    });
    let filling = gangs_to_fill_registers(function, shapes, body, accumulation, model);
    match wanted.into_iter().min() {
        // A second register shares the loop's own work, and its uniform operands.
        Some(gangs) if filling > 0 && !diverges => gangs.max(2 * filling),
        Some(gangs) => gangs,
        None => filling.max(gangs_for_chain(function, shapes, body, model)),
    }
}

/// Four registers' worth for a body that is one long chain, as math functions make. They are spilled, but in its shade.
fn gangs_for_chain(function: &Function, shapes: &Shapes, body: Region, model: &Model) -> u32 {
    let chain = Chain::of(function, shapes, model, body);
    let fitting = (model.target.register_bytes() / model.target.width).clamp(1, MOST_GANGS);
    match chain.waits(model.timings.window) {
        // The wider the gang, the less often it skips a branch.
        true if chain.diverges => fitting.min(2),
        true => fitting,
        false => 1,
    }
}

/// Work on 8- and 16-bit data is narrowed later, and then leaves part of each register empty. 0 for other work.
fn gangs_to_fill_registers(
    function: &Function,
    shapes: &Shapes,
    body: Region,
    accumulation: &Accumulation,
    model: &Model,
) -> u32 {
    let (mut widest_access, mut widest_value) = (0, 8);
    // In wide registers, the legaliser splits one of bytes into two of halves with no shuffle.
    let mut splits_bytes = model.target.has(Feature::Avx2);
    function.walk(body, &mut |inst| {
        let data = &function[inst];
        if accumulation.contains(inst) {
            return;
        } else if matches!(data.kind, InstKind::Load(_) | InstKind::Store(_)) {
            // Records of these sizes are loaded as wider lanes.
            splits_bytes &= !matches!(shapes.get(data.args[0]), Shape::Linear { stride: 2 | 4, .. });
        }
        let varying = data.results.iter().chain(&data.args).filter(|&&it| shapes.get(it) == Shape::Varying);
        for ty in varying.map(|&it| function.ty(it).scalar) {
            widest_value = widest_value.max(ty.bits());
            // A gather's address counts too.
            if matches!(data.kind, InstKind::Load(_) | InstKind::Store(_)) || ty.is_float() {
                widest_access = widest_access.max(ty.bits());
            }
        }
    });
    let lane_bits = if splits_bytes { widest_access.max(8) } else { widest_value };
    let fits = model.target.register_bytes() * 8 / (model.target.width * lane_bits.min(16));
    if (1..=16).contains(&widest_access) { fits.min(MOST_GANGS) } else { 0 }
}

/// `None` for a loop with another inside.
fn gangs_for_loop(function: &Function, shapes: &Shapes, body: Region, model: &Model) -> Option<u32> {
    let registers = |value: Value| {
        (function.ty(value).scalar.bits().max(32) / 8 * model.target.width).div_ceil(model.target.register_bytes())
    };
    let is_varying = |value: &Value| shapes.get(*value) == Shape::Varying;
    let mut ready_at: FxHashMap<Value, u32> = function[body].params.iter().map(|&param| (param, 0)).collect();
    let mut live: Vec<Value> = function[body].params.iter().copied().filter(is_varying).collect();
    let (mut defined, mut insts) = (EntitySet::new(), Vec::new());
    function.walk(body, &mut |inst| insts.push(inst));
    // More lanes of a gather only need more registers for their addresses.
    let gathers =
        insts.iter().any(|&it| matches!(function[it].kind, InstKind::Load(_)) && is_varying(&function[it].args[0]));
    let (mut work, mut latency, mut waiting) = (0.0, 0, 0);
    for inst in insts {
        let data = &function[inst];
        live.extend(data.args.iter().filter(|&it| is_varying(it) && !defined.contains(*it)));
        defined.extend(data.results.iter().copied());
        let start = data.args.iter().filter_map(|arg| ready_at.get(arg)).copied().max();
        let result = data.results.first().copied().filter(is_varying);
        let timing = match data.kind {
            InstKind::Loop(_) => return None,
            InstKind::Yield => {
                latency = latency.max(start.unwrap_or(0));
                continue;
            }
            // Lanes that leave keep a mask and their results in registers.
            InstKind::If(_) if shapes.loses_lanes(inst) => {
                (work, waiting) = (work + 4.0, 2);
                continue;
            }
            _ => model.of(function, shapes, inst, model.whole_gang()),
        };
        if let Some(result) = result.filter(|&it| function.ty(it).scalar != Scalar::Ptr) {
            work += timing.work;
            ready_at.extend(start.map(|start| (result, start + timing.latency)));
        }
    }
    let work = work as u32;
    live.sort();
    live.dedup();
    let held: u32 = live.into_iter().map(registers).sum();
    let one = model.target.width.div_ceil(model.target.register_bytes() / 4);
    // An operation takes its operand straight from memory on x86.
    let temporaries = u32::from(work > 2 * one || !model.target.isa.is_x86());
    let by_registers = (model.target.register_count() - 2) / (held + (temporaries + waiting) * one).max(1);
    let has_long_iterations = waiting == 0
        && one == 1
        && !gathers
        && Chain::of(function, shapes, model, body).waits(model.timings.window / ITERATIONS_IN_WINDOW);
    let by_latency = (latency * model.timings.pipes).div_ceil(work.max(1)).max(1 + u32::from(has_long_iterations));
    let most =
        if waiting > 0 { MOST_DIVERGING_LANES / model.target.width } else { MULTIPLIERS * model.timings.float.latency };
    Some(by_latency.next_power_of_two().min(by_registers).min(most))
}
