//! Copies a `foreach` for the small values of a uniform stride, under which its accesses get a constant pattern. Those are 1 for
//! a factor, and for the span of a butterfly, as in transforms and sorting networks, each that is shorter than a gang.
//!
//! ```text
//! foreach %i { a[%i ^ %span] }    =>    if %span == 1 { foreach %i { a[%i ^ 1] } } else if %span == 2 { … } else { … }
//! ```

use abreast_analysis::{Guarded, Joins, Shapes};
use abreast_cost::size;
use abreast_ir::{BranchHint, Builder, Function, Inst, InstData, InstKind, Op, Type, Value, Values, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clone::Cloner;

/// Of all the copies together.
const MOST_SIZE: usize = 600;
const DEPTH: u32 = 12;

const MOST_COPIES: u32 = 3;

/// A uniform value that tells how far apart the lanes' elements are.
#[derive(Clone, Copy)]
enum Key {
    Span(Value),
    /// The logarithm of the span.
    Stage(Value),
}

struct Plan {
    /// For each copy, the values that it takes for constants.
    cases: Vec<Vec<(Value, i64)>>,
    /// What the loop takes from outside.
    used: Vec<Value>,
}

pub fn run(function: &mut Function, shapes: &Shapes, width: u32, short_arrays: bool) -> bool {
    let mut guarded = Guarded::new(shapes, Default::default(), width, short_arrays);
    let joins = Joins::of(function);
    let plan = |foreach| Some((foreach, plan(function, shapes, &joins, &mut guarded, foreach)?));
    let plans: FxHashMap<Inst, Plan> = function.all_insts().into_iter().filter_map(plan).collect();
    rewrite(function, |out, foreach| {
        copy(out, foreach, plans.get(&foreach)?);
        Some(Values::new())
    })
}

fn plan(function: &Function, shapes: &Shapes, joins: &Joins, guarded: &mut Guarded, foreach: Inst) -> Option<Plan> {
    let body = *function[foreach].regions.first().filter(|_| matches!(function[foreach].kind, InstKind::Foreach(_)))?;
    (size(function, body) * guarded.lanes.ilog2().max(MOST_COPIES) as usize <= MOST_SIZE).then_some(())?;
    let (mut insts, mut inside) = (vec![&function[foreach]], FxHashSet::default());
    function.walk(body, &mut |inst| insts.push(&function[inst]));
    for data in &insts {
        inside.extend(data.results.iter().chain(data.regions.iter().flat_map(|&it| &function[it].params)).copied());
    }
    let search = Search { function, shapes, joins, inside: &inside };
    let addresses: Vec<Value> = insts.iter().filter(|data| data.kind.is_access()).map(|data| data.args[0]).collect();
    let stages = 0..guarded.lanes.ilog2();
    let cases = match addresses.iter().find_map(|&address| search.in_index(address, DEPTH)) {
        Some(Key::Span(span)) => stages.map(|stage| vec![(span, 1 << stage)]).collect(),
        Some(Key::Stage(value)) => stages.map(|stage| vec![(value, stage.into())]).collect(),
        None => {
            let (mut factors, mut seen) = (Vec::new(), FxHashSet::default());
            addresses.iter().for_each(|&address| search.factors(address, guarded, &mut seen, &mut factors));
            // What an index is compared with or divided by is the length of a row.
            let is_length = |data: &&InstData, factor| {
                matches!(data.kind, InstKind::Op(op, _) if op.row().may_trap || data.results.first().is_some_and(|&it| function.ty(it) == Type::BOOL))
                    && data.args.contains(factor)
            };
            let is_stride = |factor| !insts.iter().any(|data| is_length(data, factor));
            let ones: Vec<_> = factors.iter().filter(|&it| is_stride(it)).map(|&factor| (factor, 1)).collect();
            (!ones.is_empty()).then(|| vec![ones])?
        }
    };
    let used = insts.iter().flat_map(|data| &data.args).copied().filter(|it| !inside.contains(it)).collect();
    Some(Plan { cases, used })
}

struct Search<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    joins: &'a Joins,
    inside: &'a FxHashSet<Value>,
}

impl Search<'_> {
    fn in_index(&self, value: Value, depth: u32) -> Option<Key> {
        let data = &self.function[self.function.def_inst(value)?];
        (depth > 0 && data.kind.is_pure() && self.shapes.get(value).stride().is_none()).then_some(())?;
        let own = match (&data.kind, &data.args[..]) {
            (&InstKind::Op(op, _), &[a, b]) => match [a, b].map(|it| self.shapes.get(it).stride()) {
                [Some(1..), Some(0)] => self.in_operand(op, b),
                [Some(0), Some(1..)] if matches!(op, Op::And | Op::Xor) => self.in_operand(op, a),
                _ => None,
            },
            _ => None,
        };
        let is_outside = |&(Key::Span(key) | Key::Stage(key)): &Key| self.is_setting(key);
        own.filter(is_outside).or_else(|| data.args.iter().find_map(|&arg| self.in_index(arg, depth - 1)))
    }

    fn is_setting(&self, value: Value) -> bool {
        let is_outside = !self.inside.contains(&value) && self.shapes.is_uniform(value);
        is_outside && !self.function.is_constant(value) && self.function.ty(value) == Type::I32
    }

    /// Finds in an index what multiplies a value that rises by 1 in most gangs.
    fn factors(&self, value: Value, guarded: &mut Guarded, seen: &mut FxHashSet<Value>, found: &mut Vec<Value>) {
        let is_new = self.inside.contains(&value) && self.shapes.get(value).stride().is_none() && seen.insert(value);
        let Some(data) = self.function.def_inst(value).filter(|_| is_new).map(|it| &self.function[it]) else { return };
        if let (InstKind::Op(Op::Mul, _), &[a, b]) = (&data.kind, &data.args[..]) {
            let (factor, index) = if self.is_setting(a) { (a, b) } else { (b, a) };
            if self.is_setting(factor) && !found.contains(&factor) && guarded.stride(self.function, index) == Some(1) {
                found.push(factor);
            }
        } else if data.kind.is_pure() {
            data.args.iter().for_each(|&arg| self.factors(arg, guarded, seen, found));
        }
    }

    fn in_operand(&self, op: Op, operand: Value) -> Option<Key> {
        match op {
            Op::LShr | Op::AShr => self.is_carried(operand).then_some(Key::Stage(operand)),
            Op::Xor => self.span(operand).or(Some(Key::Span(operand))),
            Op::And | Op::SDiv | Op::UDiv | Op::SRem | Op::URem => self.span(operand),
            _ => None,
        }
    }

    /// The key of a power of two that a loop doubles or halves, or of a mask that is made of one.
    fn span(&self, value: Value) -> Option<Key> {
        let (function, scales) =
            (self.function, [(Op::Shl, 1), (Op::LShr, 1), (Op::AShr, 1), (Op::Mul, 2), (Op::SDiv, 2)]);
        let scaled = |value| match function.as_op(value) {
            Some((op, &[of, by])) => scales.contains(&(op, function.as_int(by)?)).then_some(of),
            _ => None,
        };
        match function.as_op(value) {
            Some((Op::Not, &[mask])) => self.span(mask),
            Some((Op::Add, &[span, less])) if function.as_int(less) == Some(-1) => self.span(span),
            Some((Op::UMax, &[span, least])) if function.as_int(least) == Some(1) => self.span(span),
            Some((Op::Shl, &[one, stage])) if function.as_int(one) == Some(1) => {
                self.is_carried(stage).then_some(Key::Stage(stage))
            }
            Some(_) => {
                self.span(scaled(value)?).map(|key| if self.inside.contains(&value) { key } else { Key::Span(value) })
            }
            None => (scaled(*self.joins.sources(function, value).get(1)?) == Some(value)).then_some(Key::Span(value)),
        }
    }

    fn is_carried(&self, value: Value) -> bool {
        self.function.def_inst(value).is_none() && self.joins.sources(self.function, value).len() == 2
    }
}

fn copy(out: &mut Builder, foreach: Inst, plan: &Plan) {
    for case in &plan.cases {
        let (mut cloner, mut seen, mut is_this) = (Cloner::default(), FxHashSet::default(), out.bool(true));
        for &(value, constant) in case {
            let is_equal = out.op_int(Op::Eq, value, constant);
            is_this = out.op(Op::And, &[is_this, is_equal]);
            cloner.bind(&[value], &[out.int(Type::I32, constant)]);
        }
        out.open_if(is_this, BranchHint::None, &[]);
        plan.used.iter().for_each(|&it| recompute(out, &mut cloner, &mut seen, it, DEPTH));
        cloner.append(out, foreach);
        out.open_else();
    }
    Cloner::default().append(out, foreach);
    plan.cases.iter().for_each(|_| _ = out.close());
}

/// Computes a value again if it depends on one that the cloner replaces.
fn recompute(out: &mut Builder, cloner: &mut Cloner, seen: &mut FxHashSet<Value>, value: Value, depth: u32) {
    let is_new = depth > 0 && seen.insert(value) && cloner.value(out.function, value) == value;
    let Some(inst) = out.function.def_inst(value).filter(|_| is_new) else { return };
    let data = out.function[inst].clone();
    if matches!(data.kind, InstKind::Op(op, _) if op.row().is_pure() && !op.row().reads_other_lanes()) {
        data.args.iter().for_each(|&arg| recompute(out, cloner, seen, arg, depth - 1));
        if data.args.iter().any(|&arg| cloner.value(out.function, arg) != arg) {
            cloner.append(out, inst);
        }
    }
}
