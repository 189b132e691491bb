//! Values whose lanes are a constant distance apart in most gangs: those for which a scalar test could make sure of it.

use super::Pattern;
use super::aligned::is_of_lane;
use crate::{Joins, range};
use abreast_ir::{Flags, Function, InstKind, Op, Step, Type, Value, ValueDef};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::Shapes;

/// How far into an expression to look.
const DEPTH: u32 = 24;

/// How a varying value becomes linear or uniform.
#[derive(Clone, Copy)]
pub enum Derivation {
    /// It is already, or is once its operands are.
    Operands,
    /// It is this operand, while that stays on the right side of the other, uniform one.
    Unclamped { operand: usize, op: Op, holds: bool },
    /// A select of this operand.
    Chosen(usize),
    /// An extension of what does not wrap.
    Extended { signed: bool },
    /// A quotient or a remainder, of lanes that are all between the same multiples of the divisor.
    Divided { signed: bool },
    /// The same for lanes that pass such multiples, each in a known place. That takes a test that the first lane leaves this
    /// `remainder`, unless all leave the same.
    Spread { signed: bool, divisor: i64, remainder: Option<i64> },
    /// This operand with bits turned over that are above all those in which its lanes differ.
    Flipped(usize),
}

#[derive(Clone)]
struct Plan {
    pattern: Pattern,
    derivation: Derivation,
    /// Whether it takes a test.
    is_guarded: bool,
}

/// What tests at one point of a function could show.
pub struct Guarded<'a> {
    shapes: &'a Shapes,
    /// What is defined after that point, and so must be computed again.
    later: EntitySet<Value>,
    pub lanes: u32,
    /// No array has 2³¹ elements, so an index needs no test that it does not wrap.
    pub short_arrays: bool,
    plans: FxHashMap<Value, Option<Plan>>,
    /// For the starts of loops. Without it, no remainder is guessed.
    joins: Option<&'a Joins>,
    /// Conditions share operands, so each is looked at once.
    decidable: FxHashMap<(Value, bool), bool>,
    depth: u32,
}

/// The 32-bit value that an index is or extends, and whether it is read as signed.
pub fn short_index(function: &Function, index: Value) -> Option<(Value, bool)> {
    let (value, signed) = match function.as_op(index) {
        Some((op @ (Op::SExt | Op::ZExt), &[value])) if function.ty(index) == Type::I64 => (value, op == Op::SExt),
        _ => (index, true),
    };
    (function.ty(value) == Type::I32).then_some((value, signed))
}

/// Whether a division by this cannot trap, wherever it is done.
fn is_positive(function: &Function, op: Op, divisor: Value) -> bool {
    let is_raised = |args: &[Value]| function.as_bits(args[1]).is_some_and(|least| least > 0);
    match function.as_op(divisor) {
        Some((Op::UMax, args)) if matches!(op, Op::UDiv | Op::URem) => is_raised(args),
        _ => range(function, divisor).least > 0,
    }
}

impl<'a> Guarded<'a> {
    pub fn new(shapes: &'a Shapes, later: EntitySet<Value>, lanes: u32, short_arrays: bool) -> Guarded<'a> {
        Guarded {
            shapes,
            later,
            lanes,
            short_arrays,
            plans: FxHashMap::default(),
            joins: None,
            decidable: FxHashMap::default(),
            depth: 0,
        }
    }

    /// Takes the unknown parts of an index to be multiples of its divisors, as the offsets that a shader is given are.
    pub fn guessing_remainders(self, joins: &'a Joins) -> Guarded<'a> {
        Guarded { joins: Some(joins), ..self }
    }

    /// How a value that has been given a [`Guarded::pattern`] gets it, unless it has that as it stands.
    pub fn derivation(&self, value: Value) -> Option<Derivation> {
        let is_at_hand = !self.later.contains(value) && self.shapes.get(value).stride().is_some();
        self.plans.get(&value)?.as_ref().map(|plan| plan.derivation).filter(|_| !is_at_hand)
    }

    /// For estimates: takes a value to have a stride that another pass will give it.
    pub fn assume(&mut self, value: Value, stride: i64) {
        self.plans.insert(
            value,
            Some(Plan { pattern: Pattern::Linear(stride), derivation: Derivation::Operands, is_guarded: true }),
        );
    }

    /// The stride that a value has under guards; 0 for uniform.
    pub fn stride(&mut self, function: &Function, value: Value) -> Option<i64> {
        self.pattern(function, value)?.stride()
    }

    /// Whether guards give an address a pattern that it does not have anyway.
    pub fn improves(&mut self, function: &Function, address: Value) -> bool {
        self.stride(function, address).is_some() || self.is_guarded(address)
    }

    fn is_guarded(&self, value: Value) -> bool {
        matches!(self.plans.get(&value), Some(Some(plan)) if plan.is_guarded)
    }

    /// The pattern that a value has under guards. Of an address it tells only the kind.
    pub fn pattern(&mut self, function: &Function, value: Value) -> Option<Pattern> {
        if !self.plans.contains_key(&value) {
            self.depth += 1;
            let found = (self.depth < DEPTH).then(|| self.plan(function, value)).flatten();
            self.depth -= 1;
            let fits = |(pattern, _): &(Pattern, Derivation)| {
                let [least, most] = pattern.bounds(self.lanes).map(i64::unsigned_abs);
                let span = least.saturating_add(most).saturating_add(pattern.at(1).unsigned_abs());
                (span == 0 || span < function.ty(value).scalar.sign_bit().min(1 << 24))
                    && (self.short_arrays || pattern.stride().is_some())
            };
            let plan = found.filter(fits).map(|(pattern, derivation)| {
                let mut operands = function.def_inst(value).into_iter().flat_map(|inst| &function[inst].args);
                let is_guarded = match derivation {
                    Derivation::Operands | Derivation::Extended { .. } => operands.any(|&it| self.is_guarded(it)),
                    _ => true,
                };
                Plan { pattern, derivation, is_guarded }
            });
            self.plans.insert(value, plan);
        }
        self.plans[&value].as_ref().map(|plan| plan.pattern.clone())
    }

    fn plan(&mut self, function: &Function, value: Value) -> Option<(Pattern, Derivation)> {
        let actual = self.shapes.get(value).stride().map(Pattern::Linear);
        if actual.is_some() && !self.later.contains(value) {
            return Some((actual?, Derivation::Operands));
        }
        let data = &function[function.def_inst(value)?];
        let (op, args) = match &data.kind {
            InstKind::Op(op, _) if op.row().is_pure() => (*op, &data.args[..]),
            InstKind::Deref(deref) if data.kind.is_pure() => {
                return Some((self.address(function, &deref.step, &data.args)?, Derivation::Operands));
            }
            _ => return None,
        };
        let patterns: Vec<Option<Pattern>> = args.iter().map(|&arg| self.pattern(function, arg)).collect();
        let (constant, lanes) = (args.get(1).and_then(|&second| function.as_int(second)), self.lanes);
        let is_uniform = |pattern: &Option<Pattern>| *pattern == Some(Pattern::UNIFORM);
        let each = |at: &dyn Fn(u32) -> Option<i64>| Some((Pattern::from_fn(lanes, at)?, Derivation::Operands));
        match (op, &patterns[..]) {
            _ if actual.is_none() && is_of_lane(function, value) => {
                Some((Pattern::of_lane(function, value, lanes)?, Derivation::Operands))
            }
            (Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::And | Op::LShr | Op::AShr, [Some(a), b])
                if is_uniform(b) && *a != Pattern::UNIFORM =>
            {
                self.division(function, op, [args[0], args[1]], a)
            }
            (Op::And, [b, Some(a)]) if is_uniform(b) && *a != Pattern::UNIFORM => {
                self.division(function, op, [args[1], args[0]], a)
            }
            _ if op.row().may_trap && !is_positive(function, op, args[1]) => None,
            _ if actual.is_some() && patterns.iter().all(Option::is_some) => Some((actual?, Derivation::Operands)),
            _ if op.row().reads_other_lanes() => None,
            _ if patterns.iter().all(is_uniform) => Some((Pattern::UNIFORM, Derivation::Operands)),
            (Op::Add | Op::PtrAdd, [Some(a), Some(b)]) => each(&|lane| a.at(lane).checked_add(b.at(lane))),
            (Op::Sub, [Some(a), Some(b)]) => each(&|lane| a.at(lane).checked_sub(b.at(lane))),
            (Op::Mul, [Some(a), _]) => each(&|lane| a.at(lane).checked_mul(constant?)),
            (Op::Shl, [Some(a), _]) => each(&|lane| Some(a.at(lane) << constant.filter(|by| (0..24).contains(by))?)),
            (Op::Trunc, [a]) => Some((a.clone()?, Derivation::Operands)),
            (Op::SExt | Op::ZExt, [a]) => Some((a.clone()?, Derivation::Extended { signed: op == Op::SExt })),
            (Op::Xor, [a, b]) if constant.is_none() && (is_uniform(a) || is_uniform(b)) => {
                let operand = usize::from(is_uniform(a));
                (patterns[operand] == Some(Pattern::Linear(1)))
                    .then_some((Pattern::Linear(1), Derivation::Flipped(operand)))
            }
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, [a, b]) if is_uniform(a) || is_uniform(b) => {
                let (is_min, signed) = (matches!(op, Op::SMin | Op::UMin), matches!(op, Op::SMin | Op::SMax));
                let op = [[Op::ULt, Op::ULe], [Op::SLt, Op::SLe]][usize::from(signed)][usize::from(is_min)];
                let operand = usize::from(is_uniform(a));
                Some((patterns[operand].clone()?, Derivation::Unclamped { operand, op, holds: is_min }))
            }
            (Op::Select, [condition, a, b]) if is_uniform(condition) && a == b => {
                Some((Pattern::Linear(a.as_ref()?.stride()?), Derivation::Operands))
            }
            (Op::Select, [None, a, b]) => {
                let [a, b] = [a, b].map(|it| it.as_ref().and_then(Pattern::stride));
                let (operand, stride) = if a.is_some_and(|a| a > b.unwrap_or(0)) { (1, a) } else { (2, b) };
                let pattern = Pattern::Linear(stride.filter(|&it| it > 0)?);
                self.can_decide(function, args[0], operand == 1).then_some((pattern, Derivation::Chosen(operand)))
            }
            _ => None,
        }
    }

    fn address(&mut self, function: &Function, step: &Step, args: &[Value]) -> Option<Pattern> {
        let parent = args.first().map_or(Some(Pattern::UNIFORM), |&parent| self.pattern(function, parent))?;
        if !matches!(step, Step::Element | Step::Offset) {
            return Some(parent);
        }
        self.pattern(function, args[1]);
        let short = short_index(function, args[1]).filter(|_| self.short_arrays);
        Some(match (parent, self.pattern(function, short.map_or(args[1], |(value, _)| value))?) {
            (Pattern::Linear(a), Pattern::Linear(b)) => Pattern::Linear((a != 0 || b != 0).into()),
            (irregular @ Pattern::Irregular(_), _) | (_, irregular) => irregular,
        })
    }

    /// A quotient or a remainder of a value with this pattern, by a uniform one.
    fn division(
        &self,
        function: &Function,
        op: Op,
        [value, by]: [Value; 2],
        pattern: &Pattern,
    ) -> Option<(Pattern, Derivation)> {
        let is_mask = matches!(function.def(by), ValueDef::Param(region) if Some(*region) == function.body)
            || matches!(function.as_op(by), Some((Op::Add, &[_, less])) if function.as_int(less) == Some(-1));
        let divisor = match (op, function.as_int(by)) {
            (Op::And, Some(bits)) => Some(bits.checked_add(1).filter(|it| it.count_ones() == 1)?),
            (Op::And, None) if !is_mask => return None,
            (Op::LShr | Op::AShr, Some(by)) => Some(1 << Some(by).filter(|by| (0..31).contains(by))?),
            (_, divisor) => divisor,
        };
        let (signed, is_remainder) =
            (matches!(op, Op::SDiv | Op::SRem | Op::AShr), matches!(op, Op::SRem | Op::URem | Op::And));
        let [0, most] = pattern.bounds(self.lanes) else { return None };
        let Some(divisor) = divisor.filter(|&it| it < 2 * (most + 1)) else {
            return Some((
                if is_remainder { pattern.clone() } else { Pattern::UNIFORM },
                Derivation::Divided { signed },
            ));
        };
        (divisor > 0).then_some(())?;
        let divides_all = (0..self.lanes).all(|lane| pattern.at(lane) % divisor == 0);
        let guess = || {
            let [first, second] = [false, true]
                .map(|is_later| Some(self.likely_low_bits(function, value, is_later, DEPTH)? & (divisor - 1)));
            first.filter(|_| divisor.count_ones() == 1 && first == second)
        };
        let remainder = if divides_all { None } else { Some(guess()?) };
        let in_lane = |lane| {
            let sum = pattern.at(lane) + remainder.unwrap_or(0);
            Some(if is_remainder { sum % divisor } else { sum / divisor })
        };
        Some((Pattern::from_fn(self.lanes, in_lane)?, Derivation::Spread { signed, divisor, remainder }))
    }

    /// The first lane of a value, if all that is unknown in it were zero: in the first turn of its loops, or in the second.
    fn likely_low_bits(&self, function: &Function, value: Value, is_later: bool, depth: u32) -> Option<i64> {
        let (joins, depth) = (self.joins?, depth.checked_sub(2)?);
        let of = |operand| self.likely_low_bits(function, operand, is_later, depth);
        match (function.as_op(value), function.def(value)) {
            (Some((Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[a, b])), _) if !self.shapes.is_uniform(value) => {
                of(if self.shapes.is_uniform(a) { b } else { a })
            }
            (Some((op, &[a, b])), _) if op != Op::Extract && !op.row().may_trap => {
                let scalar = function.ty(value).scalar;
                let bits = [of(a)?, of(b)?].map(|it| it as u64 & scalar.all_ones());
                op.fold(&[scalar; 2], &bits, scalar).map(|bits| scalar.signed(bits))
            }
            (Some((Op::Extract | Op::SExt | Op::ZExt | Op::Trunc, args)), _) => of(args[0]),
            _ if is_later
                && let [_, next] = joins.sources(function, value)[..]
                && function.def_inst(value).is_none() =>
            {
                self.likely_low_bits(function, next, false, depth)
            }
            (_, &ValueDef::Param(region)) if let Some(owner) = joins.owner(region) => {
                of(function[owner].args[function[region].params.iter().position(|&it| it == value)?])
            }
            _ => Some(function.as_int(value).unwrap_or(0)),
        }
    }

    /// Whether guards can make a condition `wanted` in every lane.
    pub fn can_decide(&mut self, function: &Function, condition: Value, wanted: bool) -> bool {
        if let Some(&known) = self.decidable.get(&(condition, wanted)) {
            return known;
        }
        let answer = self.finds_decision(function, condition, wanted);
        self.decidable.insert((condition, wanted), answer);
        answer
    }

    fn finds_decision(&mut self, function: &Function, condition: Value, wanted: bool) -> bool {
        match function.as_op(condition) {
            _ if self.stride(function, condition) == Some(0) => true,
            Some((Op::Not, &[inverse])) => self.can_decide(function, inverse, !wanted),
            Some((op @ (Op::And | Op::Or), &[a, b])) => {
                (op == Op::And) == wanted
                    && self.can_decide(function, a, wanted)
                    && self.can_decide(function, b, wanted)
            }
            // A test of the lane's own number is meant to part the lanes.
            Some((_, args)) if args.iter().any(|&it| matches!(function.as_op(it), Some((Op::LaneIndex, _)))) => false,
            Some((op @ (Op::Eq | Op::Ne), _)) if (op == Op::Eq) == wanted => false,
            Some((Op::Eq | Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe, &[a, b]))
                if function.ty(a).scalar.is_int() =>
            {
                let (pattern, limit) = match [a, b].map(|it| self.pattern(function, it)) {
                    [Some(Pattern::UNIFORM), Some(pattern)] => (pattern, a),
                    [Some(pattern), Some(Pattern::UNIFORM)] => (pattern, b),
                    _ => return false,
                };
                // A limit within a pattern that repeats is meant to part them too.
                let [least, most] = pattern.bounds(self.lanes);
                pattern.stride().is_some() || function.as_int(limit).is_none_or(|limit| limit > most - least + 1)
            }
            _ => false,
        }
    }

    /// Whether the stand-in for a value is known not to wrap from lane to lane, read as signed.
    pub fn is_exact(&self, function: &Function, value: Value) -> bool {
        if self.shapes.get(value).extended_stride(function.ty(value).scalar, true).is_some() {
            return true;
        }
        let (Some(inst), Some(&Some(Plan { ref pattern, derivation, .. }))) =
            (function.def_inst(value), self.plans.get(&value))
        else {
            return false;
        };
        let data = &function[inst];
        match (derivation, &data.kind) {
            _ if *pattern == Pattern::UNIFORM => true,
            (Derivation::Unclamped { operand, .. } | Derivation::Chosen(operand), _) => {
                self.is_exact(function, data.args[operand])
            }
            (Derivation::Divided { .. } | Derivation::Spread { .. } | Derivation::Flipped(_), _) => true,
            (Derivation::Operands, InstKind::Op(_, flags)) => {
                flags.has(Flags::NO_SIGNED_WRAP) && data.args.iter().all(|&arg| self.is_exact(function, arg))
            }
            _ => false,
        }
    }
}
