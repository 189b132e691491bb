//! Code before a `foreach` that computes the least and the greatest value that an index has anywhere in it.

pub mod inspect;

use abreast_analysis::loops::Induction;
use abreast_analysis::{Range, Shapes, Term, range};
use abreast_ir::{Builder, Flags, Function, Inst, InstKind, Op, Scalar, Type, Value, Values};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::accesses::{Accesses, can_move};

/// How far into an index to look.
const DEPTH: u32 = 12;
/// A range that is known without running anything is worth a test only if it has no more bits than this.
const KNOWN_BITS: u32 = 24;
/// So that no product of it with an index of 32 bits, nor a sum of those, passes 64 bits.
const MOST_FACTOR: u64 = 1 << 24;

/// Bounds as `i64`, which hold if `valid` is true.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Interval {
    pub least: Value,
    pub most: Value,
    pub valid: Value,
}

pub struct Extents<'a> {
    shapes: &'a Shapes,
    pub foreach: Inst,
    /// What the body defines, less what is the same throughout the loop.
    varies: EntitySet<Value>,
    /// The values that the body defines, and the loop of each that is a parameter of one.
    inside: FxHashMap<Value, Option<Inst>>,
    /// Whether any bounds are only those that an index could have by its bits.
    pub are_loose: bool,
    /// The loads of indices that may be read ahead for their bounds, and those that have been.
    inspectable: Vec<Inst>,
    pub inspected: Vec<Inst>,
    copies: FxHashMap<Value, Value>,
    made: FxHashMap<(Op, [Value; 2]), Value>,
    intervals: FxHashMap<(Value, bool), Option<Interval>>,
}

impl<'a> Extents<'a> {
    /// The `hoisted` loads are taken to give one value throughout the loop.
    pub fn new(function: &Function, accesses: &Accesses<'a>, hoisted: &[Inst]) -> Extents<'a> {
        let (foreach, shapes) = (accesses.foreach, accesses.shapes);
        let body = function[foreach].regions[0];
        let mut varies = EntitySet::new();
        varies.extend(function[body].params.iter().copied());
        let mut inside = FxHashMap::default();
        function.walk(body, &mut |inst| {
            let data = &function[inst];
            let is_invariant = |&value: &Value| !varies.contains(value) && shapes.is_uniform(value);
            if !((can_move(function, inst) || hoisted.contains(&inst)) && data.args.iter().all(is_invariant)) {
                varies.extend(data.results.iter().copied());
            }
            inside.extend(data.results.iter().map(|&result| (result, None)));
            for &param in data.regions.iter().flat_map(|&inner| &function[inner].params) {
                varies.insert(param);
                inside.insert(param, Some(inst));
            }
        });
        let (inspectable, inspected, copies, made, intervals) = Default::default();
        Extents { shapes, foreach, varies, inside, are_loose: false, inspectable, inspected, copies, made, intervals }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varies.contains(value) && self.shapes.is_uniform(value)
    }

    /// From now on, these loads are read ahead where an index comes from them.
    pub fn allow_inspection(&mut self, loads: Vec<Inst>) {
        (self.inspectable, self.are_loose) = (loads, false);
        self.intervals.clear();
        self.inspected.clear();
    }

    pub fn is_inside(&self, value: Value) -> bool {
        self.inside.contains_key(&value)
    }

    /// An invariant value, computed before the loop.
    pub fn outside(&mut self, out: &mut Builder, value: Value) -> Value {
        let Some(inst) = out.function.def_inst(value).filter(|_| self.inside.contains_key(&value)) else {
            return value;
        };
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let data = out.function[inst].clone();
        let args: Values = data.args.iter().map(|&arg| self.outside(out, arg)).collect();
        let kind = match data.kind {
            InstKind::Op(op, flags) => InstKind::Op(op, flags.without_promises()),
            kind => kind,
        };
        let copy = out.value(kind, &args, out.ty(value));
        self.copies.insert(value, copy);
        copy
    }

    /// An operation, made once, so that equal bounds are one value.
    pub fn op(&mut self, out: &mut Builder, op: Op, args: [Value; 2]) -> Value {
        match (op, args.map(|arg| out.function.as_bits(arg))) {
            (Op::Add, [Some(0), _]) | (Op::And, [Some(1), _]) => args[1],
            (Op::Add, [_, Some(0)]) | (Op::Mul | Op::And, [_, Some(1)]) => args[0],
            _ => *self.made.entry((op, args)).or_insert_with(|| out.op(op, &args)),
        }
    }

    pub fn op_int(&mut self, out: &mut Builder, op: Op, value: Value, constant: i64) -> Value {
        let constant = out.int(Type::I64, constant);
        self.op(out, op, [value, constant])
    }

    /// The bounds of a sum of terms.
    pub fn of_terms(&mut self, out: &mut Builder, terms: &[Term]) -> Option<Interval> {
        terms.iter().try_fold(constant(out, Range { least: 0, most: 0 }), |sum, term| {
            let value = self
                .interval(out, term.value, term.signed, DEPTH)
                .filter(|_| term.factor.unsigned_abs() <= MOST_FACTOR)?;
            let mut ends = [value.least, value.most].map(|end| self.op_int(out, Op::Mul, end, term.factor));
            ends.rotate_left(usize::from(term.factor < 0));
            Some(self.each(out, Op::Add, sum, Interval { least: ends[0], most: ends[1], ..value }))
        })
    }

    /// The bounds of a value in the lanes that compute it, read as signed or as unsigned.
    fn interval(&mut self, out: &mut Builder, value: Value, signed: bool, depth: u32) -> Option<Interval> {
        if let Some(&known) = self.intervals.get(&(value, signed)) {
            return known;
        }
        let interval = if self.is_invariant(value) {
            let point = self.outside(out, value);
            let point = out.resize(point, Scalar::I64, signed);
            Some(Interval { least: point, most: point, valid: out.bool(true) })
        } else if let Some(load) = out.function.def_inst(value).filter(|load| self.inspectable.contains(load)) {
            self.inspected.push(load);
            Some(inspect::bounds(out, self, load, signed))
        } else {
            let (known, bits) = (range(out.function, value), out.ty(value).scalar.bits());
            let known = if signed { known } else { known.as_unsigned(bits) };
            let computed = (depth > 0 && bits >= 32).then(|| self.computed(out, value, signed, depth - 1)).flatten();
            let is_known = computed.is_none() && known.within(Range::signed(KNOWN_BITS));
            self.are_loose |= is_known;
            computed.or_else(|| is_known.then(|| constant(out, known)))
        };
        self.intervals.insert((value, signed), interval);
        interval
    }

    fn computed(&mut self, out: &mut Builder, value: Value, signed: bool, depth: u32) -> Option<Interval> {
        let foreach = out.function[self.foreach].clone();
        let counter = match self.inside.get(&value) {
            Some(&Some(looping)) => Some(Induction::of(out.function, looping, value)?),
            _ if out.function[foreach.regions[0]].params.contains(&value) => {
                let (start, limit) = (foreach.args[0], foreach.args[1]);
                Some(Induction { start, rises: true, limit, is_inclusive: false, signed: true })
            }
            _ => None,
        };
        let (interval, reading) = match counter {
            Some(counter) => (self.of_counter(out, &counter, depth)?, Some(counter.signed)),
            None => self.of_operation(
                out,
                out.function.def_inst(value).filter(|_| self.inside.contains_key(&value))?,
                depth,
            )?,
        };
        // What may have wrapped, or is read in another way, is right if it lies where all readings agree.
        let is_narrow = out.ty(value) != Type::I64;
        Some(if reading == Some(signed) && is_narrow {
            interval
        } else {
            self.within(out, interval, signed || !is_narrow)
        })
    }

    fn of_counter(&mut self, out: &mut Builder, counter: &Induction, depth: u32) -> Option<Interval> {
        let start = self.interval(out, counter.start, counter.signed, depth)?;
        let limit = self.interval(out, counter.limit, counter.signed, depth)?;
        let (short, valid) = (i64::from(!counter.is_inclusive), self.op(out, Op::And, [start.valid, limit.valid]));
        Some(match counter.rises {
            true => Interval { least: start.least, most: self.op_int(out, Op::Add, limit.most, -short), valid },
            false => Interval { least: self.op_int(out, Op::Add, limit.least, short), most: start.most, valid },
        })
    }

    /// Also says in which reading, signed or not, the bounds hold as they are. Otherwise they hold modulo the type's size.
    fn of_operation(&mut self, out: &mut Builder, inst: Inst, depth: u32) -> Option<(Interval, Option<bool>)> {
        let data = out.function[inst].clone();
        let InstKind::Op(op, flags) = data.kind else { return None };
        let exact = flags.has(Flags::NO_SIGNED_WRAP).then_some(true);
        let by = data.args.get(1).and_then(|&second| out.function.as_int(second));
        let mut operand = |this: &mut Self, index: usize, signed| this.interval(out, data.args[index], signed, depth);
        Some(match (op, by) {
            (Op::SExt | Op::ZExt, _) => (operand(self, 0, op == Op::SExt)?, Some(true)),
            (Op::Add, _) => {
                let (a, b) = (operand(self, 0, true)?, operand(self, 1, true)?);
                (self.each(out, Op::Add, a, b), exact)
            }
            (Op::Sub, _) => {
                let (a, b) = (operand(self, 0, true)?, operand(self, 1, true)?);
                (self.each(out, Op::Sub, a, Interval { least: b.most, most: b.least, ..b }), exact)
            }
            (Op::Mul, _) => {
                let factors = [operand(self, 0, true)?, operand(self, 1, true)?];
                (self.product(out, factors, data.results[0]), None)
            }
            (Op::Shl, Some(by @ 0..31))
            | (Op::AShr | Op::LShr, Some(by @ 0..32))
            | (Op::SDiv | Op::UDiv, Some(by @ 1..)) => {
                let signed = !matches!(op, Op::LShr | Op::UDiv);
                let (a, by) = (operand(self, 0, signed)?, Range { least: by.into(), most: by.into() });
                let by = constant(out, by);
                (self.each(out, op, a, by), (op != Op::Shl).then_some(signed))
            }
            (Op::SMin | Op::SMax, _) => {
                // A clamp bounds even what has no bounds of its own.
                let inner = data.args.iter().position(|&arg| !self.is_invariant(arg))?;
                let limit = operand(self, 1 - inner, true)?;
                let (a, b) = match out.function.as_op(data.args[inner]) {
                    Some((other @ (Op::SMin | Op::SMax), &[a, b])) if other != op => {
                        let bound = [b, a].into_iter().find(|&it| self.is_invariant(it))?;
                        let bound = self.interval(out, bound, true, depth)?;
                        if op == Op::SMin { (bound, limit) } else { (limit, bound) }
                    }
                    _ => {
                        let value = self.interval(out, data.args[inner], true, depth)?;
                        return Some((self.each(out, op, value, limit), Some(true)));
                    }
                };
                (self.hull(out, a, b), Some(true))
            }
            (Op::Select, _) => {
                let (a, b) = (operand(self, 1, true)?, operand(self, 2, true)?);
                (self.hull(out, a, b), Some(true))
            }
            _ => return None,
        })
    }

    fn product(&mut self, out: &mut Builder, factors: [Interval; 2], result: Value) -> Interval {
        let [a, b] = if out.ty(result) == Type::I64 { factors.map(|it| self.within(out, it, true)) } else { factors };
        let [first, second] = [b.least, b.most].map(|by| {
            let [low, high] = [a.least, a.most].map(|end| self.op(out, Op::Mul, [end, by]));
            self.hull(out, Interval { least: low, most: low, ..a }, Interval { least: high, most: high, ..b })
        });
        self.hull(out, first, second)
    }

    /// An operation that does not fall as an operand rises.
    fn each(&mut self, out: &mut Builder, op: Op, a: Interval, b: Interval) -> Interval {
        let (least, most) = (self.op(out, op, [a.least, b.least]), self.op(out, op, [a.most, b.most]));
        Interval { least, most, valid: self.op(out, Op::And, [a.valid, b.valid]) }
    }

    pub fn hull(&mut self, out: &mut Builder, a: Interval, b: Interval) -> Interval {
        if a == b {
            return a;
        }
        let (least, most) = (self.op(out, Op::SMin, [a.least, b.least]), self.op(out, Op::SMax, [a.most, b.most]));
        Interval { least, most, valid: self.op(out, Op::And, [a.valid, b.valid]) }
    }

    /// The same bounds, valid only if they fit an `i32`, and unless `signed`, are not negative.
    fn within(&mut self, out: &mut Builder, interval: Interval, signed: bool) -> Interval {
        let least = out.int(Type::I64, if signed { i32::MIN.into() } else { 0 });
        let ends =
            [self.op(out, Op::SLe, [least, interval.least]), self.op_int(out, Op::SLe, interval.most, i32::MAX.into())];
        let fits = self.op(out, Op::And, ends);
        Interval { valid: self.op(out, Op::And, [interval.valid, fits]), ..interval }
    }
}

fn constant(out: &mut Builder, range: Range) -> Interval {
    let [least, most] = [range.least, range.most].map(|end| out.int(Type::I64, end as i64));
    Interval { least, most, valid: out.bool(true) }
}
