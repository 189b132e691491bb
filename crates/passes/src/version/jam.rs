//! Unrolls a loop around a `foreach` and jams the copies of the loops inside, so that several rows share what they load
//! and have their sums in registers together. Each sum keeps its order. A test that no row writes what another uses comes
//! first, and the loop itself takes the rows that are left.
//!
//! ```text
//! loop (%r) { foreach %c { loop (%k, %s) { %s + a[%r, %k] * b[%k, %c] } } }
//!     =>    loop (%r += 2) { foreach %c { loop (%k, %s, %t) { %b = b[%k, %c]; %s + a[%r, %k] * %b; %t + a[%r + 1, %k] * %b } } }
//! ```

use abreast_analysis::loops::Induction;
use abreast_analysis::{Accumulation, Joins, Objects, Shape, Shapes, fusable_product};
use abreast_cost::{Model, size};
use abreast_ir::{
    Builder, Fill, Flags, Function, Gangs, Inst, InstKind, Layout, Op, Region, Scalar, Type, Unroll, Value, Values,
    rewrite,
};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::accesses::Accesses;
use super::checks::Checks;
use super::extents::{Extents, Interval};
use crate::clone::Cloner;
use crate::interleave::gangs_are_independent;

const MOST_ROWS: u32 = 4;
const MOST_SIZE: usize = 160;
/// The sums that keep a core's multipliers busy.
const WANTED_SUMS: u32 = 8;

pub fn run(function: &mut Function, shapes: &Shapes, model: &Model, layout: Layout) -> bool {
    let (objects, joins, mut changed) = (Objects::of(function), Joins::of(function), false);
    rewrite(function, |out, looping| {
        let nest = Nest::of(out.function, shapes, &joins, looping)?;
        let (rows, gangs) = nest.factors(out.function, shapes, model)?;
        nest.keeps_rounding(out.function).then_some(())?;
        let accesses = Accesses::of(out.function, shapes, &objects, layout, nest.foreach).filter(|it| !it.has_guard)?;
        let (function, body) = (&*out.function, out.function[nest.foreach].regions[0]);
        let are_apart = |a, b| function.root(a) != function.root(b);
        gangs_are_independent(function, shapes, layout, body, &Accumulation::default(), &are_apart).then_some(())?;
        let probe = Probe::of(out.function, &accesses)?;
        out.function[looping].args[0] = nest.build(out, &probe, rows, gangs);
        changed = true;
        None
    });
    changed
}

/// A counted loop that only computes, and runs one `foreach`.
struct Nest {
    looping: Inst,
    counter: Induction,
    /// What it computes before the `foreach`.
    prefix: Vec<Inst>,
    foreach: Inst,
    /// What differs from row to row, and the constructs that each row runs by itself.
    differs: EntitySet<Value>,
    separate: EntitySet<Inst>,
}

impl Nest {
    fn of(function: &Function, shapes: &Shapes, joins: &Joins, looping: Inst) -> Option<Nest> {
        let body =
            *function[looping].regions.first().filter(|_| function[looping].kind == InstKind::Loop(Unroll::Auto))?;
        let mut others = function[body].insts.iter().copied().filter(|&inst| !function[inst].kind.is_pure());
        let (&[row], [_, foreach, again]) =
            (&function[body].params[..], [others.next()?, others.next()?, others.next()?])
        else {
            return None;
        };
        let is_plain =
            matches!(function[foreach].kind, InstKind::Foreach(Gangs { fill: Fill::Any, unroll: Unroll::Auto, .. }));
        (is_plain && function[again].kind == InstKind::Yield && size(function, body) <= MOST_SIZE).then_some(())?;
        let counter = Induction::of(function, looping, row).filter(|it| it.rises && !it.is_inclusive)?;
        let is_counted =
            function.as_int(function.as_op(function[again].args[0])?.1[1]) == Some(1) && function.ty(row) == Type::I32;
        let prefix = function[body]
            .insts
            .iter()
            .copied()
            .take_while(|&it| it != foreach)
            .filter(|&it| function[it].kind.is_pure());
        let (prefix, differs, separate) = (prefix.collect::<Vec<_>>(), EntitySet::new(), EntitySet::new());
        let may_trap = prefix.iter().any(|&it| matches!(function[it].kind, InstKind::Op(op, _) if op.row().may_trap));
        let mut nest = Nest { looping, counter, prefix, foreach, differs, separate };
        nest.differs.insert(row);
        while nest.spread(function, joins, body) {}
        let is_fixed = |value: &Value| shapes.is_uniform(*value) && !nest.differs.contains(*value);
        let has_bounds = is_fixed(&nest.counter.limit) && function[foreach].args.iter().all(is_fixed);
        (is_counted && has_bounds && !may_trap && shapes.is_uniform(row)).then_some(nest)
    }

    /// Gives whether it has found more that differs.
    fn spread(&mut self, function: &Function, joins: &Joins, body: Region) -> bool {
        let mut has_grown = false;
        function.walk(body, &mut |inst| {
            let data = &function[inst];
            if let InstKind::Exit(target) = data.kind {
                let between =
                    std::iter::successors(joins.parent(inst), |&it| joins.parent(it).filter(|_| it != target));
                let left = between.skip_while(|&it| !self.separate.contains(it)).filter(|_| target != self.looping);
                left.collect::<Vec<_>>().into_iter().for_each(|it| has_grown |= self.separate.insert(it));
            } else if matches!(data.kind, InstKind::If(_)) && self.differs.contains(data.args[0]) {
                has_grown |= self.separate.insert(inst);
            }
            let params = data.regions.iter().flat_map(|&inner| &function[inner].params);
            for &value in data.results.iter().chain(params) {
                let sources = if data.regions.is_empty() { data.args.clone() } else { joins.sources(function, value) };
                if self.separate.contains(inst) || sources.iter().any(|&it| self.differs.contains(it)) {
                    has_grown |= self.differs.insert(value);
                }
            }
        });
        has_grown
    }

    /// A product that the rows shared could not be fused with their sums, as it is in a row by itself.
    fn keeps_rounding(&self, function: &Function) -> bool {
        let mut keeps = true;
        function.walk(function[self.foreach].regions[0], &mut |inst| {
            let is_shared_product =
                |&arg: &Value| fusable_product(function, arg).is_some() && !self.differs.contains(arg);
            let is_sum = matches!(function[inst].kind, InstKind::Op(Op::FAdd | Op::FSub, _));
            keeps &= !(is_sum
                && self.differs.contains(function.result(inst))
                && function[inst].args.iter().any(is_shared_product));
        });
        keeps
    }

    /// How many rows and how many gangs should run at once, if a loop of theirs has a load to share.
    fn factors(&self, function: &Function, shapes: &Shapes, model: &Model) -> Option<(u32, u32)> {
        let sums = self.registers_of_sums(function, shapes, model, function[self.foreach].regions[0]);
        let room = (3 * model.target.register_count() / 4).checked_div(sums)?;
        let rows = 1 << room.min(MOST_ROWS).checked_ilog2().filter(|&it| it > 0)?;
        let gangs = (WANTED_SUMS / (rows * sums)).clamp(1, u64::BITS / model.target.width);
        Some((rows, 1 << gangs.ilog2()))
    }

    /// The most that a row carries through a loop which loads a vector for all rows.
    fn registers_of_sums(&self, function: &Function, shapes: &Shapes, model: &Model, region: Region) -> u32 {
        let of = |&inst: &Inst| {
            let inner =
                function[inst].regions.iter().map(|&it| self.registers_of_sums(function, shapes, model, it)).max();
            let (InstKind::Loop(_), &[body]) = (&function[inst].kind, &function[inst].regions[..]) else {
                return inner;
            };
            let is_shared = |&it: &Inst| match function[it].kind {
                InstKind::Load(_) => {
                    !self.differs.contains(function.result(it)) && !shapes.is_uniform(function.result(it))
                }
                _ => false,
            };
            let sums = function[body]
                .params
                .iter()
                .filter(|&&it| self.differs.contains(it) && shapes.get(it) == Shape::Varying);
            let registers = sums.map(|&it| model.registers(function.ty(it).scalar)).sum();
            inner.max((function[body].insts.iter().any(is_shared) && !shapes.is_divergent(inst)).then_some(registers))
        };
        function[region].insts.iter().filter(|&&inst| !self.separate.contains(inst)).filter_map(of).max().unwrap_or(0)
    }

    /// Gives the first row that is left.
    fn build(&self, out: &mut Builder, probe: &Probe, rows: u32, gangs: u32) -> Value {
        let row = out.function[out.function[self.looping].regions[0]].params[0];
        let label = out.open_loop(Unroll::Never, &[self.counter.start], &[Type::I32]);
        let (first, signed) = (out.params()[0], self.counter.signed);
        let exact = if signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
        let after = |out: &mut Builder, count: u32| {
            let count = out.int(Type::I32, count.into());
            out.op_with(Op::Add, exact, &[first, count])
        };
        let mut copies = Vec::new();
        for number in 0..rows {
            let (mut cloner, own) = (Cloner::default(), after(out, number));
            cloner.bind(&[row], &[own]);
            self.prefix.iter().for_each(|&inst| cloner.append(out, inst));
            if number == 0 {
                let limit = cloner.value(out.function, self.counter.limit);
                let [from, limit] = [first, limit].map(|it| out.resize(it, Scalar::I64, signed));
                let last = out.op_int(Op::Add, from, (rows - 1).into());
                let is_short = out.op(Op::SLe, &[limit, last]);
                out.exit_if(is_short, label, &[first]);
            }
            cloner.splice(out, probe.region);
            copies.push(cloner);
        }
        let overlaps = probe.overlaps(out, &copies);
        out.exit_if(overlaps, label, &[first]);
        let mut jammer = Jammer { nest: self, copies, labels: FxHashMap::default() };
        let jammed = jammer.construct(out, self.foreach);
        out.function[jammed].kind = InstKind::Foreach(Gangs { interleaved: gangs, ..Gangs::new(Unroll::Never) });
        let next = after(out, rows);
        out.yield_values(&[next]);
        out.close()[0]
    }
}

/// Code for the addresses that one row reaches through each root, with whether it writes there.
struct Probe {
    region: Region,
    extents: Vec<(Interval, bool)>,
}

impl Probe {
    fn of(function: &mut Function, accesses: &Accesses) -> Option<Probe> {
        let region = function.new_region(&[]);
        let mut checks = Checks::new(Extents::new(function, accesses, &[]), accesses);
        let (out, mut roots) = (&mut Builder::at_end(function, region), Vec::<(Value, Interval, bool)>::new());
        for access in &accesses.all {
            let (extent, start) = (checks.extent(out, access)?, checks.address(out, access.root));
            let [least, most] = [extent.least, extent.most].map(|end| out.op(Op::Add, &[start, end]));
            let extent = Interval { least, most, ..extent };
            match roots.iter_mut().find(|it| it.0 == access.root) {
                Some(known) => {
                    *known = (known.0, checks.extents.hull(out, known.1, extent), known.2 || access.is_store)
                }
                None => roots.push((access.root, extent, access.is_store)),
            }
        }
        Some(Probe { region, extents: roots.into_iter().map(|(_, extent, is_written)| (extent, is_written)).collect() })
    }

    /// Whether what a row writes may meet what it reaches through another root, or anything of another row.
    fn overlaps(&self, out: &mut Builder, rows: &[Cloner]) -> Value {
        let (mut holds, mut written, mut read) = (out.bool(true), Vec::new(), Vec::new());
        for &(Interval { least, most, valid }, is_written) in &self.extents {
            let each: Vec<_> =
                rows.iter().map(|row| [least, most, valid].map(|it| row.value(out.function, it))).collect();
            holds = each.iter().fold(holds, |holds, extent| out.op(Op::And, &[holds, extent[2]]));
            let each = each.into_iter().map(|[least, most, _]| [least, most]);
            match is_written {
                true => written.extend(each),
                false => {
                    read.extend(each.reduce(|a, b| [out.op(Op::SMin, &[a[0], b[0]]), out.op(Op::SMax, &[a[1], b[1]])]))
                }
            }
        }
        for (position, a) in written.iter().enumerate() {
            for b in written[..position].iter().chain(&read) {
                let sides = [[a[1], b[0]], [b[1], a[0]]].map(|ends| out.op(Op::SLe, &ends));
                let are_apart = out.op(Op::Or, &sides);
                holds = out.op(Op::And, &[holds, are_apart]);
            }
        }
        out.op(Op::Not, &[holds])
    }
}

struct Jammer<'a> {
    nest: &'a Nest,
    copies: Vec<Cloner<'static>>,
    labels: FxHashMap<Inst, Inst>,
}

impl Jammer<'_> {
    /// How many rows have a value of their own.
    fn count(&self, value: Value) -> usize {
        if self.nest.differs.contains(value) { self.copies.len() } else { 1 }
    }

    /// What an edge passes to the `receivers`.
    fn passed(&self, function: &mut Function, values: &[Value], receivers: &[Value]) -> Values {
        let rows = values
            .iter()
            .zip(receivers)
            .flat_map(|(&value, &to)| self.copies[..self.count(to)].iter().map(move |it| (it, value)));
        rows.map(|(row, value)| row.value(function, value)).collect()
    }

    fn types(&self, function: &Function, values: &[Value]) -> Vec<Type> {
        values.iter().flat_map(|&value| vec![function.ty(value); self.count(value)]).collect()
    }

    fn bind(&mut self, old: &[Value], mut new: &[Value]) {
        for &value in old {
            let own;
            (own, new) = new.split_at(self.count(value));
            self.copies.iter_mut().zip(own.iter().cycle()).for_each(|(row, &own)| row.bind(&[value], &[own]));
        }
    }

    /// One construct for all rows.
    fn construct(&mut self, out: &mut Builder, inst: Inst) -> Inst {
        let data = out.function[inst].clone();
        let is_loop = matches!(data.kind, InstKind::Loop(_));
        let params = out.function[data.regions[0]].params.clone();
        let args = self.passed(out.function, &data.args, if is_loop { &params } else { &data.args });
        let copy = out.inst(data.kind, &args, &self.types(out.function, &data.results));
        self.labels.insert(inst, copy);
        for region in data.regions {
            let inner = out.function.new_region(&self.types(out.function, &params));
            self.bind(&params, &out.function[inner].params);
            out.function[copy].regions.push(inner);
            self.region(
                &mut Builder::at_end(out.function, inner),
                region,
                if is_loop { &params } else { &data.results },
            );
        }
        self.bind(&data.results, &out.function[copy].results);
        copy
    }

    /// Its yield goes to the `receivers`.
    fn region(&mut self, out: &mut Builder, region: Region, receivers: &[Value]) {
        for inst in out.function[region].insts.clone() {
            let data = out.function[inst].clone();
            out.span = data.span;
            match data.kind {
                InstKind::Yield => {
                    let values = self.passed(out.function, &data.args, receivers);
                    out.yield_values(&values);
                }
                InstKind::Exit(target) => {
                    let receivers = out.function[target].results.clone();
                    let values = self.passed(out.function, &data.args, &receivers);
                    out.exit(self.labels[&target], &values);
                }
                _ if !data.regions.is_empty() && !self.nest.separate.contains(inst) => _ = self.construct(out, inst),
                _ if self.nest.separate.contains(inst)
                    || data.args.iter().any(|&it| self.nest.differs.contains(it)) =>
                {
                    self.copies.iter_mut().for_each(|row| row.append(out, inst));
                }
                _ => {
                    self.copies[0].append(out, inst);
                    let shared: Values =
                        data.results.iter().map(|&it| self.copies[0].value(out.function, it)).collect();
                    self.bind(&data.results, &shared);
                }
            }
        }
    }
}
