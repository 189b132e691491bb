//! How often a loop runs, and what its counters are.

use abreast_ir::{Flags, Function, Inst, InstKind, Op, Region, Scalar, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::range;

/// The greatest limit of a loop that counts as known although only its bounds are.
const SMALL_LIMIT: u64 = 4;

/// The values that are constants in one iteration.
pub struct Known<'a> {
    function: &'a Function,
    values: FxHashMap<Value, u64>,
}

impl Known<'_> {
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.function.as_bits(value).or_else(|| self.values.get(&value).copied())
    }

    /// Learns the result of an operation whose operands are known.
    pub fn fold(&mut self, inst: Inst) {
        let (function, data) = (self.function, &self.function[inst]);
        if let (&InstKind::Op(op, _), &[result]) = (&data.kind, &data.results[..]) {
            let types: SmallVec<[Scalar; 4]> = data.args.iter().map(|&it| function.ty(it).scalar).collect();
            let operands: Option<SmallVec<[u64; 4]>> = data.args.iter().map(|&it| self.bits(it)).collect();
            let bits = operands.and_then(|it| op.fold(&types, &it, function.ty(result).scalar));
            let bits = bits.or_else(|| self.compared_with_bounds(op, &data.args));
            self.values.extend(bits.map(|bits| (result, bits)));
        }
    }

    /// A comparison of a small number with a value that is never greater, such as `min(n, 4)`.
    fn compared_with_bounds(&self, op: Op, args: &[Value]) -> Option<u64> {
        let (limit, counter, answer) = match (op, args) {
            (Op::SLt | Op::ULt, &[counter, limit]) => (limit, counter, 0),
            (Op::SLe | Op::ULe, &[limit, counter]) => (limit, counter, 1),
            _ => return None,
        };
        let (&counter, is_signed) =
            (self.values.get(&counter).filter(|&&it| it <= SMALL_LIMIT)?, matches!(op, Op::SLt | Op::SLe));
        let bounds =
            Some(limit).filter(|&it| self.function.ty(it).scalar.is_int()).map(|it| range(self.function, it))?;
        (bounds.most <= counter.into() && (is_signed || bounds.is_natural())).then_some(answer)
    }
}

/// How many times the body starts before an exit is certain, if that is no more than `most`. Each iteration shows `visit`
/// the instructions of the body that it reaches, but not those nested in them.
pub fn count_iterations(
    function: &Function,
    looping: Inst,
    most: usize,
    mut visit: impl FnMut(Inst, &mut Known),
) -> Option<usize> {
    let body = &function[function[looping].regions[0]];
    let mut carried: Vec<Option<u64>> = function[looping].args.iter().map(|&it| function.as_bits(it)).collect();
    for iteration in 1..=most {
        let values = body.params.iter().zip(&carried).filter_map(|(&param, &bits)| Some((param, bits?))).collect();
        let mut known = Known { function, values };
        if known.values.is_empty() {
            return None;
        }
        let mut decides_an_exit = false;
        for &inst in &body.insts {
            let data = &function[inst];
            known.fold(inst);
            visit(inst, &mut known);
            match data.kind {
                InstKind::If(_) => {
                    let taken = known.bits(data.args[0]).map(|bits| data.regions[usize::from(bits == 0)]);
                    let leaves = |&arm: &Region| function[function.terminator(arm)].kind != InstKind::Yield;
                    if taken.as_ref().is_some_and(leaves) {
                        return Some(iteration);
                    }
                    decides_an_exit |= taken.is_some() && data.regions.iter().any(leaves);
                }
                InstKind::Yield => carried = data.args.iter().map(|&it| known.bits(it)).collect(),
                _ => {}
            }
        }
        // Later iterations know no more.
        if !decides_an_exit && iteration as u64 > SMALL_LIMIT {
            return None;
        }
    }
    None
}

/// A parameter of a loop that moves by a constant, and that a test at the start of the body keeps from passing a limit.
pub struct Induction {
    pub start: Value,
    pub rises: bool,
    pub limit: Value,
    /// Whether the body runs for the limit itself.
    pub is_inclusive: bool,
    /// How the test reads the counter, which does not wrap in that reading.
    pub signed: bool,
}

impl Induction {
    pub fn of(function: &Function, looping: Inst, counter: Value) -> Option<Induction> {
        let body = function[looping].regions[0];
        let position = function[body].params.iter().position(|&param| param == counter)?;
        let again = Some(&function[function.terminator(body)]).filter(|it| it.kind == InstKind::Yield)?;
        let next = &function[function.def_inst(again.args[position])?];
        let (&InstKind::Op(Op::Add, flags), &[old, step]) = (&next.kind, &next.args[..]) else { return None };
        let step = function.as_int(step).filter(|_| old == counter)?;

        let test = &function[*function[body].insts.iter().find(|&&inst| !function[inst].kind.is_pure())?];
        let (InstKind::If(_), &[then, other]) = (&test.kind, &test.regions[..]) else { return None };
        let leaves = |arm: Region| matches!(function[arm].insts[..], [end] if function[end].kind != InstKind::Yield);
        let (op, &[a, b]) = function.as_op(test.args[0])? else { return None };
        let is_strict = matches!(op, Op::SLt | Op::ULt);
        let (lesser, greater, is_inclusive) = match op {
            Op::SLt | Op::SLe | Op::ULt | Op::ULe if leaves(other) => (a, b, !is_strict),
            Op::SLt | Op::SLe | Op::ULt | Op::ULe if leaves(then) => (b, a, is_strict),
            _ => return None,
        };
        let (rises, signed) = (step > 0, matches!(op, Op::SLt | Op::SLe));
        let (tested, limit) = if rises { (lesser, greater) } else { (greater, lesser) };
        let cannot_wrap = step.unsigned_abs() == 1 && !is_inclusive || signed && flags.has(Flags::NO_SIGNED_WRAP);
        let start = function[looping].args[position];
        (tested == counter && cannot_wrap).then_some(Induction { start, rises, limit, is_inclusive, signed })
    }
}

/// The end of a `foreach` less its start, if both are constants.
pub fn constant_length(function: &Function, foreach: Inst) -> Option<i64> {
    Some(function.as_int(function[foreach].args[1])? - function.as_int(function[foreach].args[0])?)
}

/// A loop that takes the lowest bit of a set in each turn, until none is left, and runs code for the lane of that number.
/// The rest of its body only computes.
pub struct LaneLoop {
    /// The position of the set among the parameters.
    pub waiting: usize,
    pub lane: Value,
    /// The `if` that only the lane enters.
    pub turn: Inst,
    pub exit: Inst,
    /// Whether a turn changes only its own lane of what the loop carries and gives.
    pub carries_only_lanes: bool,
}

impl LaneLoop {
    pub fn of(function: &Function, looping: Inst) -> Option<LaneLoop> {
        let body = &function[*function[looping].regions.first()?];
        let is_plain = |inst: &Inst| match function[*inst].kind {
            InstKind::Op(op, _) => op.row().is_pure() && !op.row().may_trap,
            ref kind => kind.is_pure(),
        };
        let others: SmallVec<[Inst; 4]> = body.insts.iter().copied().filter(|it| !is_plain(it)).take(4).collect();
        let [turn, test, again] = others[..] else { return None };
        let arms = |inst: Inst| <[Region; 2]>::try_from(&function[inst].regions[..]).ok();
        let only = |arm: Region| <[Inst; 1]>::try_from(&function[arm].insts[..]).ok().map(|[inst]| inst);
        let ([own, not_own], [then, otherwise]) = (arms(turn)?, arms(test)?);
        let operands = |value, wanted| function.as_op(value).filter(|&(op, _)| op == wanted).map(|(_, args)| args);

        let &[a, b] = operands(function[turn].args[0], Op::Eq)? else { return None };
        let lane = operands(a, Op::LaneIndex).and(Some(b)).or(operands(b, Op::LaneIndex).and(Some(a)))?;
        let set = operands(operands(lane, Op::Trunc)?[0], Op::TrailingZeros)?[0];
        let waiting = body.params.iter().position(|&param| param == set)?;
        let rest = *function[again].args.get(waiting)?;
        let &[same, below] = operands(rest, Op::And)? else { return None };
        let is_with = |args: &[Value], value, constant| args[0] == value && function.as_int(args[1]) == Some(constant);
        let (exit, stay) = match function.as_op(function[test].args[0])? {
            (Op::Eq, args) if is_with(args, rest, 0) => (only(then)?, only(otherwise)?),
            (Op::Ne, args) if is_with(args, rest, 0) => (only(otherwise)?, only(then)?),
            _ => return None,
        };
        let mut ends_early = false;
        function.walk(own, &mut |inst| ends_early |= function[inst].kind == InstKind::Exit(looping));
        let ends = [function.terminator(own), only(not_own)?, stay, again];
        let fits = same == set
            && is_with(operands(below, Op::Add)?, set, -1)
            && function[exit].kind == InstKind::Exit(looping)
            && function[test].results.is_empty()
            && ends.iter().all(|&end| function[end].kind == InstKind::Yield);
        let kept = || function[turn].results.iter().zip(&function[ends[1]].args);
        let mut carried = function[again].args.iter().zip(&body.params);
        let carries_only_lanes = carried.all(|pair| *pair.1 == set || kept().any(|it| it == pair))
            && function[exit].args.iter().all(|value| *value != rest && function[again].args.contains(value));
        (fits && !ends_early).then_some(LaneLoop { waiting, lane, turn, exit, carries_only_lanes })
    }
}
