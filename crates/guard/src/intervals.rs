//! The bounds of the integers in a nest of loops, as code that runs before it.
//!
//! The code is in 64 bits, and says along with each pair of bounds whether they hold: they do if nothing on the way overflows.

use abreast_analysis::{Ranges, Shapes};
use abreast_ir::{Builder, Function, Inst, InstKind, Op, Region, Scalar, Step, Type, Value};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::arithmetic::{folded, wide};

/// Bounds are within this of zero, so that the sum of two cannot overflow.
const MOST: i64 = 1 << 61;
const MOST_DEPTH: u32 = 48;

/// Bounds on the active lanes, read as signed. An end that is unknown is that of the type.
#[derive(Clone, Copy)]
pub struct Interval {
    pub least: Option<Value>,
    pub most: Option<Value>,
    pub holds: Value,
    /// It has all the values of a byte, which the program may never reach.
    pub is_guess: bool,
}

impl Interval {
    pub fn ends(self) -> Option<[Value; 2]> {
        Some([self.least?, self.most?])
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Below { is_strict: bool, is_signed: bool },
    Differs,
}

/// What a branch on the way here has decided.
#[derive(Clone, Copy)]
pub struct Fact {
    pub left: Value,
    pub relation: Relation,
    pub right: Value,
}

/// What is known at one place in the nest.
#[derive(Clone, Default)]
pub struct Scope {
    pub facts: Vec<Fact>,
    pub counters: Vec<(Value, Interval)>,
    known: FxHashMap<Value, Interval>,
}

pub struct Intervals<'a> {
    /// At the end of the code before the nest.
    pub out: Builder<'a>,
    pub shapes: &'a Shapes,
    width: u32,
    may_guess: bool,
    /// The values that the nest defines, and the variables that nothing writes while it runs.
    inside: EntitySet<Value>,
    steady: EntitySet<Value>,
    pub scope: Scope,
    /// Whether the code has read a value that differs between lanes.
    pub varies: bool,
    hoisted: FxHashMap<Value, Option<Value>>,
    built: FxHashMap<(Op, Value, Value), Value>,
    ranges: Ranges,
    depth: u32,
}

impl<'a> Intervals<'a> {
    pub fn new(out: Builder<'a>, shapes: &'a Shapes, width: u32, may_guess: bool, sets: [EntitySet<Value>; 2]) -> Self {
        let ([inside, steady], (scope, hoisted, built, ranges)) = (sets, Default::default());
        Intervals {
            out,
            shapes,
            width,
            may_guess,
            inside,
            steady,
            scope,
            varies: false,
            hoisted,
            built,
            ranges,
            depth: 0,
        }
    }

    pub fn int(&mut self, number: i64) -> Value {
        self.out.int(Type::I64, number)
    }

    pub fn op(&mut self, op: Op, a: Value, b: Value) -> Value {
        let out = &mut self.out;
        *self.built.entry((op, a, b)).or_insert_with(|| folded(out, op, &[a, b]).unwrap_or_else(|| out.op(op, &[a, b])))
    }

    pub fn op_int(&mut self, op: Op, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.op(op, value, constant)
    }

    /// `holds`, and that `a <= b`.
    pub fn and_at_most(&mut self, holds: Value, a: Value, b: Value) -> Value {
        if a == b || self.ranges.of(self.out.function, a).most <= self.ranges.of(self.out.function, b).least {
            return holds;
        }
        let test = self.op(Op::SLe, a, b);
        self.op(Op::And, holds, test)
    }

    /// The same bounds, which now hold only within some limits.
    pub fn within(&mut self, interval: Interval, least: i64, most: i64) -> Interval {
        let (least, most) = (self.int(least), self.int(most));
        let holds = interval.least.map_or(interval.holds, |it| self.and_at_most(interval.holds, least, it));
        Interval { holds: interval.most.map_or(holds, |it| self.and_at_most(holds, it, most)), ..interval }
    }

    pub fn fitted(&mut self, interval: Interval, scalar: Scalar) -> Interval {
        let half = if scalar == Scalar::I64 { MOST } else { scalar.sign_bit() as i64 };
        self.within(interval, -half, half - 1)
    }

    /// The same with only a lower limit, for bounds that have a lower end.
    pub fn at_least(&mut self, interval: Interval, least: i64) -> Option<Interval> {
        let least = self.int(least);
        Some(Interval { holds: self.and_at_most(interval.holds, least, interval.least?), ..interval })
    }

    /// Bounds that hold if those that they come from do.
    pub fn derived(&mut self, least: Option<Value>, most: Option<Value>, from: &[Interval]) -> Interval {
        let always = self.out.bool(true);
        let holds = from.iter().fold(always, |holds, it| self.op(Op::And, holds, it.holds));
        Interval { least, most, holds, is_guess: from.iter().any(|it| it.is_guess) }
    }

    pub fn between(&mut self, least: i64, most: i64) -> Interval {
        let [least, most] = [least, most].map(|it| Some(self.int(it)));
        self.derived(least, most, &[])
    }

    pub fn sum(&mut self, op: Op, a: Interval, b: Interval) -> Option<Interval> {
        let ([a_least, a_most], mut ends) = (a.ends()?, b.ends()?);
        if op == Op::Sub {
            ends.reverse();
        }
        let [least, most] = [self.op(op, a_least, ends[0]), self.op(op, a_most, ends[1])];
        Some(self.derived(Some(least), Some(most), &[a, b]))
    }

    pub fn product(&mut self, a: Interval, b: Interval) -> Option<Interval> {
        let constant = |it: Interval| self.out.function.as_int(it.least.filter(|_| it.least == it.most)?);
        if let Some((factor, other)) = constant(b).map(|it| (it, a)).or(constant(a).map(|it| (it, b))) {
            let limit = MOST / factor.abs().max(1);
            let (ends, other) =
                (other.ends()?.map(|it| self.op_int(Op::Mul, it, factor)), self.within(other, -limit, limit));
            return Some(self.derived(
                Some(ends[usize::from(factor < 0)]),
                Some(ends[usize::from(factor >= 0)]),
                &[a, b, other],
            ));
        }
        let ([a_least, a_most], ends) = (a.ends()?, b.ends()?);
        let [a, b] = [a, b].map(|it| self.within(it, -(1 << 31), 1 << 31));
        let corners = [a_least, a_most].map(|a| ends.map(|b| self.op(Op::Mul, a, b))).concat();
        let [least, most] = [Op::SMin, Op::SMax].map(|op| corners.iter().copied().reduce(|a, b| self.op(op, a, b)));
        Some(self.derived(least, most, &[a, b]))
    }

    /// Adds what follows from a condition to the scope.
    pub fn assume(&mut self, condition: Value, is_true: bool) {
        facts_of(self.out.function, condition, is_true, 8, &mut self.scope.facts);
        self.scope.known.clear();
    }

    pub fn declare(&mut self, counters: impl IntoIterator<Item = (Value, Interval)>) {
        self.scope.counters.extend(counters);
        self.scope.known.clear();
    }

    /// For where lanes come on that took no part in the branches and loops so far.
    pub fn forget_lanes(&mut self) {
        self.scope.facts.retain(|it| self.shapes.is_uniform(it.left) && self.shapes.is_uniform(it.right));
        self.scope.counters.retain(|it| self.shapes.is_uniform(it.0));
        self.scope.known.clear();
    }

    pub fn is_invariant(&mut self, value: Value) -> bool {
        self.hoist(value, MOST_DEPTH).is_some()
    }

    /// The same value before the nest.
    fn hoist(&mut self, value: Value, depth: u32) -> Option<Value> {
        if !self.inside.contains(value) {
            return Some(value);
        } else if let Some(&known) = self.hoisted.get(&value) {
            return known;
        }
        let function = &*self.out.function;
        let data = function[function.def_inst(value).filter(|_| depth > 0 && self.shapes.is_uniform(value))?].clone();
        if matches!(data.kind, InstKind::Op(Op::Extract, _)) && self.shapes.is_uniform(data.args[0]) {
            return self.hoist(data.args[0], depth - 1);
        }
        let can_move = match data.kind {
            InstKind::Op(op, _) if op.row().may_trap => function.as_int(data.args[1]).is_some_and(|by| by > 0),
            InstKind::Op(op, _) => op.row().is_pure() && !op.row().reads_other_lanes(),
            InstKind::Load(_) => self.is_steady(data.args[0]),
            ref kind => kind.is_pure(),
        };
        let args: Option<Vec<Value>> =
            data.args.iter().map(|&it| self.hoist(it, depth - 1).filter(|_| can_move)).collect();
        let copy = args.filter(|_| can_move).map(|args| self.out.value(data.kind, &args, self.out.ty(value)));
        self.hoisted.insert(value, copy);
        copy
    }

    /// Whether a deref is a member, at any depth, of a variable that keeps its value.
    fn is_steady(&self, address: Value) -> bool {
        match self.out.function.as_deref(address) {
            Some((deref, &[parent])) if deref.step == Step::Cast => self.steady.contains(parent),
            Some((_, &[parent])) => self.is_steady(parent),
            _ => self.steady.contains(address),
        }
    }

    pub fn of(&mut self, value: Value) -> Interval {
        if let Some(&known) = self.scope.known.get(&value) {
            return known;
        }
        self.depth += 1;
        let found = (self.depth < MOST_DEPTH).then(|| self.by_definition(value)).flatten();
        let mut interval = found.unwrap_or_else(|| self.by_operations(value));
        // Two values may bound each other.
        self.scope.known.insert(value, interval);
        let is_about = |it: &&Fact| (it.left == value || it.right == value) && !self.out.function.is_constant(value);
        for fact in self.scope.facts.iter().filter(is_about).copied().collect::<Vec<_>>() {
            interval = self.narrowed(value, interval, fact).unwrap_or(interval);
        }
        self.scope.known.insert(value, interval);
        self.depth -= 1;
        interval
    }

    /// What holds of any operands, if that is little enough for a table.
    fn by_operations(&mut self, value: Value) -> Interval {
        let range = self.ranges.of(self.out.function, value);
        if self.may_guess && range.most - range.least < 256 && range.most.abs() < MOST.into() {
            return Interval { is_guess: true, ..self.between(range.least as i64, range.most as i64) };
        }
        let least = range.is_natural().then(|| self.int(0));
        self.derived(least, None, &[])
    }

    fn narrowed(&mut self, value: Value, own: Interval, fact: Fact) -> Option<Interval> {
        let other = if fact.left == value { fact.right } else { fact.left };
        // A limit gains nothing from its counter.
        (self.depth < MOST_DEPTH && (!self.is_invariant(value) || self.is_invariant(other))).then_some(())?;
        let other = Some(self.of(other)).filter(|it| !it.is_guess)?;
        let Relation::Below { is_strict, is_signed } = fact.relation else {
            let point = other.least.filter(|_| other.least == other.most)?;
            let [least, most] = [(own.least, Op::Add), (own.most, Op::Sub)].map(|(end, op)| {
                let is_point = self.op(Op::Eq, end?, point);
                let step = self.out.convert(Op::ZExt, is_point, Scalar::I64);
                Some(self.op(op, end?, step))
            });
            return Some(self.derived(least, most, &[own, other]));
        };
        let mut tighter = |op, end: Option<Value>, limit: Value, margin| {
            let limit = self.op_int(Op::Add, limit, margin);
            Some(end.map_or(limit, |end| self.op(op, end, limit)))
        };
        if fact.left != value {
            let least = tighter(Op::SMax, own.least, other.least?, is_strict.into());
            let from = if is_signed { [own, other] } else { [self.at_least(own, 0)?, self.at_least(other, 0)?] };
            return Some(self.derived(least, own.most, &from));
        }
        let most = tighter(Op::SMin, own.most, other.most?, -i64::from(is_strict));
        if is_signed {
            return Some(self.derived(own.least, most, &[own, other]));
        }
        let (zero, other) = (self.int(0), self.at_least(other, 0)?);
        let least = own.least.map_or(zero, |it| self.op(Op::SMax, it, zero));
        Some(self.derived(Some(least), most, &[own, other]))
    }

    /// Without what branches say of the value itself. For a sum or a product, the bounds hold only if it does not overflow.
    pub fn by_definition(&mut self, value: Value) -> Option<Interval> {
        let scalar = Some(self.out.ty(value).scalar).filter(|it| it.is_int())?;
        if let Some(&(_, counter)) = self.scope.counters.iter().rfind(|it| it.0 == value) {
            return Some(counter);
        } else if let Some(before) = self.hoist(value, MOST_DEPTH) {
            self.varies |= !self.shapes.is_uniform(value);
            let out = &mut self.out;
            let point = Some(*self.built.entry((Op::SExt, before, before)).or_insert_with(|| wide(out, before)));
            let interval = self.derived(point, point, &[]);
            return Some(self.fitted(interval, scalar));
        }
        let inst = self.out.function.def_inst(value)?;
        let (kind, args) = (self.out.function[inst].kind.clone(), self.out.function[inst].args.clone());
        let interval = match kind {
            InstKind::If(_) => return arms(self.out.function, inst, value).map(|arms| self.either(args[0], arms)),
            InstKind::Op(Op::Select, _) => return Some(self.either(args[0], [args[1], args[2]])),
            InstKind::Op(Op::Extract, _) if self.is_only_lane(args[1]) => return Some(self.of(args[0])),
            InstKind::Op(Op::LaneIndex, _) => return Some(self.between(0, i64::from(self.width) - 1)),
            InstKind::Op(op, _) if args.iter().all(|&it| self.out.ty(it).scalar.is_int()) => {
                self.of_operation(op, &args)?
            }
            _ => return None,
        };
        Some(self.fitted(interval, scalar))
    }

    /// Whether no lane is on but the one of this number, as in a turn of `foreach_active`.
    fn is_only_lane(&self, lane: Value) -> bool {
        let is_own = |it| matches!(self.out.function.as_op(it), Some((Op::LaneIndex, _)));
        let below = self.scope.facts.iter().filter(|it| it.relation != Relation::Differs);
        below.clone().any(|it| is_own(it.left) && it.right == lane)
            && below.clone().any(|it| it.left == lane && is_own(it.right))
    }

    fn either(&mut self, condition: Value, arms: [Value; 2]) -> Interval {
        // Each arm is a new scope, so choices within choices would take exponential time.
        self.depth += MOST_DEPTH / 5;
        let [a, b] = [true, false].map(|is_true| {
            let outer = self.scope.clone();
            self.assume(condition, is_true);
            let interval = self.of(arms[usize::from(!is_true)]);
            self.scope = outer;
            interval
        });
        self.depth -= MOST_DEPTH / 5;
        let least = a.least.zip(b.least).map(|(a, b)| self.op(Op::SMin, a, b));
        let most = a.most.zip(b.most).map(|(a, b)| self.op(Op::SMax, a, b));
        self.derived(least, most, &[a, b])
    }

    fn of_operation(&mut self, op: Op, args: &[Value]) -> Option<Interval> {
        use Op::*;
        let is_known = matches!(op, SExt | ZExt | Trunc | Add | Sub | Mul | Shl | AShr | LShr | And)
            || matches!(op, SMin | SMax | UMin | SDiv | UDiv | SRem | URem);
        let (&first, zero) = (args.first().filter(|_| is_known)?, self.int(0));
        let (a, b) = (self.of(first), self.of(args[args.len() - 1]));
        let bits = i64::from(self.out.ty(first).scalar.bits());
        let shift = self.out.function.as_int(args[args.len() - 1]).filter(|by| (0..bits.min(60)).contains(by));
        Some(match op {
            SExt | Trunc => a.ends().map(|_| a)?,
            ZExt if a.is_guess && bits == 8 => return None,
            ZExt => a.ends().and(self.at_least(a, 0))?,
            Add | Sub => self.sum(op, a, b)?,
            Mul => self.product(a, b)?,
            Shl => {
                let factor = self.between(1 << shift?, 1 << shift?);
                self.product(a, factor)?
            }
            AShr | LShr => {
                let (a, by) = (if op == LShr { self.at_least(a, 0)? } else { a }, shift?);
                let [least, most] = a.ends()?.map(|it| Some(self.op_int(AShr, it, by)));
                self.derived(least, most, &[a])
            }
            SMin | SMax => {
                let mut end = |a: Option<Value>, b: Option<Value>, needs_both: bool| match (a, b) {
                    (Some(a), Some(b)) => Some(self.op(op, a, b)),
                    _ => a.or(b).filter(|_| !needs_both),
                };
                let (least, most) = (end(a.least, b.least, op == SMin), end(a.most, b.most, op == SMax));
                self.derived(least, most, &[a, b])
            }
            And | UMin => {
                let limit = [b, a].into_iter().find(|it| it.ends().is_some())?;
                let limit = self.at_least(limit, 0)?;
                self.derived(Some(zero), limit.most, &[limit])
            }
            SDiv | UDiv => {
                let (a, b) = (self.at_least(a, 0)?, self.at_least(b, 1)?);
                let [small, large] = b.ends()?.map(|it| self.op_int(SMax, it, 1));
                let (least, most) = (self.op(SDiv, a.least?, large), self.op(SDiv, a.most?, small));
                self.derived(Some(least), Some(most), &[a, b])
            }
            _ => {
                let (a, b) = (if op == SRem { self.at_least(a, 0)? } else { b }, self.at_least(b, 1)?);
                let most = self.op_int(Sub, b.most?, 1);
                self.derived(Some(zero), Some(most), &[a, b])
            }
        })
    }
}

/// What each arm of an `if` yields for one of its results.
fn arms(function: &Function, inst: Inst, result: Value) -> Option<[Value; 2]> {
    let position = function[inst].results.iter().position(|&it| it == result)?;
    let yielded = |arm: Region| Some(&function[function.terminator(arm)]).filter(|it| it.kind == InstKind::Yield);
    Some([yielded(function[inst].regions[0])?.args[position], yielded(function[inst].regions[1])?.args[position]])
}

pub fn facts_of(function: &Function, condition: Value, is_true: bool, depth: u32, facts: &mut Vec<Fact>) {
    let Some(inst) = function.def_inst(condition).filter(|_| depth > 0) else { return };
    let args = &function[inst].args;
    let mut follow =
        |parts: &[(Value, bool)]| parts.iter().for_each(|it| facts_of(function, it.0, it.1, depth - 1, facts));
    let choice = match function[inst].kind {
        InstKind::If(_) => arms(function, inst, condition),
        InstKind::Op(Op::Select, _) => Some([args[1], args[2]]),
        _ => None,
    };
    if let Some(arms) = choice {
        // As `&&` and `||` leave it, one arm is a constant.
        let excluded = arms.iter().position(|&it| function.as_bits(it) == Some((!is_true).into()));
        return excluded.into_iter().for_each(|arm| follow(&[(args[0], arm == 1), (arms[1 - arm], is_true)]));
    }
    match (function.as_op(condition), is_true) {
        (Some((Op::Not, _)), _) => follow(&[(args[0], !is_true)]),
        (Some((Op::And, _)), true) | (Some((Op::Or, _)), false) => follow(&[(args[0], is_true), (args[1], is_true)]),
        (Some((op, &[a, b])), _) if function.ty(a).scalar.is_int() => match (op, is_true) {
            (Op::Ne, true) | (Op::Eq, false) => facts.push(Fact { left: a, relation: Relation::Differs, right: b }),
            (Op::Eq | Op::Ne, _) => {
                let relation = Relation::Below { is_strict: false, is_signed: true };
                facts.extend([(a, b), (b, a)].map(|(left, right)| Fact { left, relation, right }));
            }
            (Op::SLt | Op::SLe | Op::ULt | Op::ULe, _) => {
                let (is_strict, is_signed) =
                    (matches!(op, Op::SLt | Op::ULt) == is_true, matches!(op, Op::SLt | Op::SLe));
                let (left, right) = if is_true { (a, b) } else { (b, a) };
                facts.push(Fact { left, relation: Relation::Below { is_strict, is_signed }, right });
            }
            _ => {}
        },
        _ => {}
    }
}
