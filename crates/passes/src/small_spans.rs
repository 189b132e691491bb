//! Copies a `foreach` for each span of a butterfly that is shorter than a gang, as in transforms, sorting networks and scans.
//! Its accesses then have a constant pattern. For the longer spans they are contiguous.
//!
//! ```text
//! foreach %i { a[%i ^ %span] }    =>    if %span == 1 { foreach %i { a[%i ^ 1] } } else if %span == 2 { … } else { … }
//! ```

use abreast_analysis::{Joins, Shapes};
use abreast_cost::size;
use abreast_ir::{BranchHint, Builder, Function, Inst, InstKind, Op, Type, Value, Values, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clone::Cloner;

/// Of all the copies together.
const MOST_SIZE: usize = 600;
const DEPTH: u32 = 12;

/// A uniform value that tells which lanes are paired.
#[derive(Clone, Copy)]
enum Key {
    Span(Value),
    /// The logarithm of the span.
    Stage(Value),
}

pub fn run(function: &mut Function, shapes: &Shapes, width: u32) -> bool {
    let joins = Joins::of(function);
    let plan = |foreach| Some((foreach, plan(function, shapes, &joins, foreach, width)?));
    let plans: FxHashMap<Inst, (Key, Vec<Value>)> = function.all_insts().into_iter().filter_map(plan).collect();
    rewrite(function, |out, foreach| {
        let (key, used) = plans.get(&foreach)?;
        copy(out, foreach, *key, used, width);
        Some(Values::new())
    })
}

/// The key of a `foreach`, and the values that it takes from outside.
fn plan(function: &Function, shapes: &Shapes, joins: &Joins, foreach: Inst, width: u32) -> Option<(Key, Vec<Value>)> {
    let body = *function[foreach].regions.first().filter(|_| matches!(function[foreach].kind, InstKind::Foreach(_)))?;
    (size(function, body) * width.ilog2() as usize <= MOST_SIZE).then_some(())?;
    let (mut insts, mut inside) = (vec![&function[foreach]], FxHashSet::default());
    function.walk(body, &mut |inst| insts.push(&function[inst]));
    for data in &insts {
        inside.extend(data.results.iter().chain(data.regions.iter().flat_map(|&it| &function[it].params)).copied());
    }
    let search = Search { function, shapes, joins, inside: &inside };
    let key =
        insts.iter().filter(|data| data.kind.is_access()).find_map(|data| search.in_index(data.args[0], DEPTH))?;
    Some((key, insts.iter().flat_map(|data| &data.args).copied().filter(|it| !inside.contains(it)).collect()))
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
        let is_outside = |&(Key::Span(key) | Key::Stage(key)): &Key| {
            !self.inside.contains(&key) && !self.function.is_constant(key) && self.function.ty(key) == Type::I32
        };
        own.filter(is_outside).or_else(|| data.args.iter().find_map(|&arg| self.in_index(arg, depth - 1)))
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

fn copy(out: &mut Builder, foreach: Inst, key: Key, used: &[Value], width: u32) {
    for stage in 0..width.ilog2() {
        let (value, constant) = match key {
            Key::Span(span) => (span, 1 << stage),
            Key::Stage(value) => (value, stage.into()),
        };
        let constant = out.int(Type::I32, constant);
        let is_this = out.op(Op::Eq, &[value, constant]);
        out.open_if(is_this, BranchHint::None, &[]);
        let (mut cloner, mut seen) = (Cloner::default(), FxHashSet::default());
        cloner.bind(&[value], &[constant]);
        used.iter().for_each(|&it| recompute(out, &mut cloner, &mut seen, it, DEPTH));
        cloner.append(out, foreach);
        out.open_else();
    }
    Cloner::default().append(out, foreach);
    (0..width.ilog2()).for_each(|_| _ = out.close());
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
