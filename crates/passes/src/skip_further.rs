//! Lets a gang that skips a branch also skip what follows, where its constants decide that. Works on gang form.
//!
//! ```text
//! %t = block { if none on { exit -1 }; …; yield %x }    =>    %best = block { if none on { exit %old }; …
//! %hit = flt 0, %t                                                %hit = flt 0, %x
//! %best = select %hit, %t, %old                                   yield select %hit, %x, %old }
//! ```

use abreast_ir::{Flags, Function, Inst, InstKind, Op, Region, Value, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clone::Cloner;
use abreast_analysis::Joins;

/// How many instructions after a construct are looked at, and how many of them must be spared.
const WINDOW: usize = 32;
const LEAST_SPARED: usize = 3;

pub fn run(function: &mut Function) -> bool {
    let (joins, insts) = (Joins::of(function), function.all_insts());
    let regions = function.body.into_iter().chain(insts.iter().flat_map(|&inst| function[inst].regions.clone()));
    let places: Vec<(Region, Vec<Inst>)> = regions.map(|region| (region, function[region].insts.clone())).collect();
    let ends: FxHashMap<Inst, Region> =
        places.iter().map(|(region, insts)| (insts[insts.len() - 1], *region)).collect();
    let mut moved = FxHashMap::default();
    for (_, insts) in &places {
        for (position, &construct) in insts.iter().enumerate() {
            let &[first, second] = joins.edges(construct) else { continue };
            let is_movable = |inst: &&Inst| function[**inst].kind.is_pure() && function[**inst].results.len() == 1;
            let window: Vec<Inst> = insts[position + 1..].iter().take(WINDOW).take_while(is_movable).copied().collect();
            for [skipping, working] in [[first, second], [second, first]] {
                let decided = decide(function, construct, skipping, &window);
                if decided.len() >= LEAST_SPARED {
                    let results = pull_in(function, construct, [skipping, working], ends[&working], &window, &decided);
                    moved.extend(results);
                    break;
                }
            }
        }
    }
    rewrite(function, |_, inst| moved.get(&inst).map(|&result| [result][..].into()))
}

/// The instructions of the window that need no work on an edge, each with the value that it has there.
fn decide(function: &mut Function, construct: Inst, edge: Inst, window: &[Inst]) -> Vec<(Inst, Value)> {
    let passed = function[construct].results.iter().copied().zip(function[edge].args.iter().copied());
    let mut known: FxHashMap<Value, Value> = passed.collect();
    if !known.values().any(|&value| function.ty(value).is_vector() && function.as_bits(value).is_some()) {
        return Vec::new();
    }
    let (mut decided, mut undecided) = (Vec::new(), FxHashSet::default());
    for &inst in window {
        let args: Vec<Value> = function[inst].args.iter().map(|arg| *known.get(arg).unwrap_or(arg)).collect();
        match fold(function, inst, &args).filter(|value| !undecided.contains(value)) {
            Some(value) => {
                known.insert(function.result(inst), value);
                decided.push((inst, value));
            }
            None => _ = undecided.insert(function.result(inst)),
        }
    }
    decided
}

fn fold(function: &mut Function, inst: Inst, args: &[Value]) -> Option<Value> {
    let InstKind::Op(op, flags) = function[inst].kind else { return None };
    let ty = function.ty(function.result(inst));
    let bits: Vec<Option<u64>> = args.iter().map(|&arg| function.as_bits(arg)).collect();
    let ones = Some(ty.scalar.all_ones());
    match (op, &bits[..]) {
        (Op::Select, &[Some(condition), ..]) => Some(args[if condition != 0 { 1 } else { 2 }]),
        (Op::And, _) if bits.contains(&Some(0)) => Some(function.constant(ty, 0)),
        (Op::Or, _) if bits.contains(&ones) => Some(function.constant(ty, u64::MAX)),
        (Op::And | Op::Or, &[first, second]) if first.or(second).is_some() && ty.scalar.bits() == 1 => {
            Some(args[usize::from(first.is_some())])
        }
        (Op::Any | Op::All, &[Some(each)]) => Some(function.constant(ty, each)),
        // An operation that may be fused must round the same way whichever edge the gang takes.
        _ if op.row().reads_other_lanes() || flags.has(Flags::CONTRACT) => None,
        _ => {
            let scalars: Vec<_> = args.iter().map(|&arg| function.ty(arg).scalar).collect();
            let value = op.fold(&scalars, &bits.into_iter().collect::<Option<Vec<_>>>()?, ty.scalar)?;
            Some(function.constant(ty, value))
        }
    }
}

/// Copies the window to the working edge, which ends `region`, and makes a result of each decided instruction.
/// What is then needless on either side is dead code.
fn pull_in(
    function: &mut Function,
    construct: Inst,
    [skipping, working]: [Inst; 2],
    region: Region,
    window: &[Inst],
    decided: &[(Inst, Value)],
) -> Vec<(Inst, Value)> {
    let mut cloner = Cloner::default();
    cloner.bind(&function[construct].results, &function[working].args);
    let copies: Vec<Inst> = window.iter().map(|&inst| cloner.inst(function, inst)).collect();
    let end = function[region].insts.len() - 1;
    function[region].insts.splice(end..end, copies);
    let add_result = |&(inst, when_skipping): &(Inst, Value)| {
        let when_working = cloner.value(function, function.result(inst));
        function[skipping].args.push(when_skipping);
        function[working].args.push(when_working);
        (inst, function.add_result(construct, function.ty(when_working)))
    };
    decided.iter().map(add_result).collect()
}
