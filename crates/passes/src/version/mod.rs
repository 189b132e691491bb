//! Runs the whole gangs of a `foreach` in a copy that may assume its pointers not to overlap, behind a test that they do
//! not. The loop itself takes what is left, which is everything if the test fails.
//!
//! ```text
//! foreach %i from 0, %n { store %to[%i], (mul (load %from[%i]), (load %gain)) }
//!     =>    %g = load %gain
//!           %rest = if %to is apart from %gain, and is %from or apart from it {
//!               foreach whole %i from 0, %whole { store (restrict %to)[%i], (mul (load (restrict %from)[%i]), %g) }
//!               yield %whole
//!           } else { yield 0 }
//!           foreach remainder %i from %rest, %n { … }
//! ```
//!
//! A loop is copied only where that lets its gangs be interleaved, its accesses be combined, or a load leave it.

mod accesses;
mod checks;
mod extents;
pub mod jam;

use abreast_analysis::loops::constant_length;
use abreast_analysis::{Objects, Shapes, range};
use abreast_cost::{Model, size};
use abreast_ir::{
    BranchHint, Builder, Fill, Function, Gangs, Inst, InstKind, Layout, Op, Region, Type, Value, Values, rewrite,
};
use rustc_hash::FxHashMap;

use self::accesses::Accesses;
use self::checks::Checks;
use self::extents::{Extents, inspect};
use crate::clone::Cloner;
use crate::{interleave, widen};

/// The largest body that is copied.
const MOST_SIZE: usize = 1500;
/// Fewer gangs than this do not repay a test that only moves loads.
const LEAST_GANGS: i64 = 4;

pub fn run(function: &mut Function, shapes: &Shapes, model: &Model, layout: Layout) -> bool {
    let objects = Objects::of(function);
    let mut changed = false;
    rewrite(function, |out, foreach| {
        if let InstKind::Foreach(gangs @ Gangs { fill: Fill::Any, interleaved: 1, .. }) = out.function[foreach].kind
            && size(out.function, out.function[foreach].regions[0]) <= MOST_SIZE
            && constant_length(out.function, foreach).is_none_or(|length| length >= model.target.width.into())
            && let Some(accesses) = Accesses::of(out.function, shapes, &objects, layout, foreach)
            && let Some(plan) = Plan::make(out.function, &accesses, model)
        {
            // A test that takes a table to be as long as its index allows fails whenever an array follows the table.
            let fill = if plan.may_fail_needlessly { Fill::Any } else { Fill::Remainder };
            let rest = plan.build(out, &accesses, gangs, model.target.width);
            let data = &mut out.function[foreach];
            (data.kind, data.args[0]) = (InstKind::Foreach(Gangs { fill, ..gangs }), rest);
            changed = true;
        }
        None
    });
    changed
}

/// What the copy of a loop assumes, and the code that tests it.
struct Plan {
    /// In no construct yet. It has the loads that leave the loop, and ends before its terminator.
    preheader: Region,
    holds: Value,
    interleaved: u32,
    /// The copy takes the last gang too, if it would do that better than the loop itself.
    fill: Fill,
    may_fail_needlessly: bool,
    /// What stands in the copy for those loads, and for the roots that get a `restrict`.
    substitutes: FxHashMap<Value, Value>,
    hoisted: Vec<Inst>,
}

impl Plan {
    fn make(function: &mut Function, accesses: &Accesses, model: &Model) -> Option<Plan> {
        let (foreach, mut hoisted) = (accesses.foreach, accesses.invariant_loads(function));
        // A load that cannot leave makes what depends on it vary, and so may hold back others.
        let (preheader, mut checks) = loop {
            let preheader = function.new_region(&[]);
            let mut out = Builder::at_end(function, preheader);
            out.span = out.function[foreach].span;
            let mut checks = Checks::new(Extents::new(out.function, accesses, &hoisted), accesses);
            let count = hoisted.len();
            hoisted.retain(|&load| checks.can_protect(&mut out, load));
            if hoisted.len() == count {
                break (preheader, checks);
            }
        };
        let mut out = Builder::at_end(function, preheader);
        out.span = out.function[foreach].span;
        let inspectable = inspect::candidates(out.function, accesses, &checks.extents);
        checks.extents.allow_inspection(inspectable);
        let mut roots = checks.bounded_roots(&mut out);

        let (function, shapes, layout) = (&*out.function, accesses.shapes, accesses.layout);
        let known = |a, b| accesses.objects.are_apart(function, a, b);
        let tested = |a, b| {
            let [a, b] = [a, b].map(|pointer| function.root(pointer));
            a != b && roots.contains(&a) && roots.contains(&b)
        };
        let plain = interleave::choose(function, shapes, model, layout, accesses.objects, foreach, &known);
        let interleaved = interleave::choose(function, shapes, model, layout, accesses.objects, foreach, &|a, b| {
            known(a, b) || tested(a, b)
        });
        let is_long =
            constant_length(function, foreach).is_none_or(|it| it >= LEAST_GANGS * i64::from(model.target.width));
        let combines = accesses.would_combine(function, |a, b| !known(a, b) && tested(a, b));
        if (interleaved == plain || !is_long) && !combines {
            roots.clear();
            checks.extents.allow_inspection(Vec::new());
            (is_long && hoisted.iter().any(|&load| accesses.rivals(function, load).next().is_some())).then_some(())?;
        }
        let holds = checks.build(&mut out, &hoisted, &roots)?;
        let loaded: Vec<Value> = hoisted.iter().map(|&load| out.function.result(load)).collect();
        let mut substitutes: FxHashMap<_, _> =
            loaded.iter().map(|&it| (it, checks.extents.outside(&mut out, it))).collect();
        for root in roots {
            let plain = checks.extents.outside(&mut out, root);
            let mut restricted = out.op(Op::Restrict, &[plain]);
            if let Some((variable, _)) = out.function.as_deref(root) {
                restricted = out.cast(restricted, variable.mode, variable.ty.clone());
            }
            substitutes.insert(root, restricted);
        }
        for access in &accesses.all {
            rebase(&mut out, access.address, &checks.extents, &mut substitutes);
        }
        let is_fixed = constant_length(out.function, foreach).is_some();
        let fill = if combines || is_fixed || widen::has_wide_tail(out.function, foreach, interleaved, model) {
            Fill::Any
        } else {
            Fill::Whole
        };
        Some(Plan {
            preheader,
            holds,
            interleaved,
            fill,
            may_fail_needlessly: checks.extents.are_loose,
            substitutes,
            hoisted,
        })
    }

    /// Gives the first index that is left.
    fn build(self, out: &mut Builder, accesses: &Accesses, gangs: Gangs, width: u32) -> Value {
        let (start, end) = (out.function[accesses.foreach].args[0], out.function[accesses.foreach].args[1]);
        let end = out.op(Op::SMax, &[start, end]);
        let length = out.op(Op::Sub, &[end, start]);
        let step = if self.fill == Fill::Whole { width * self.interleaved } else { 1 };
        let whole = out.op_int(Op::And, length, -i64::from(step));
        let (stop, has_whole) = (out.op(Op::Add, &[start, whole]), out.op_int(Op::Ne, whole, 0));
        out.open_if(has_whole, BranchHint::None, &[Type::I32]);
        std::mem::take(&mut out.function[self.preheader].insts).into_iter().for_each(|inst| out.append(inst));
        out.open_if(self.holds, BranchHint::Likely, &[Type::I32]);

        let body = out.function[accesses.foreach].regions[0];
        let mut cloner = Cloner::substituting(self.substitutes);
        let index = out.open_foreach(start, stop, gangs.unroll);
        cloner.bind(&out.function[body].params, &[index]);
        for inst in out.function[body].insts.clone().into_iter().filter(|inst| !self.hoisted.contains(inst)) {
            cloner.append(out, inst);
        }
        out.close();
        let copy = *out.function[out.region()].insts.last().expect("the copy was just placed");
        out.function[copy].kind = InstKind::Foreach(Gangs { interleaved: self.interleaved, fill: self.fill, ..gangs });

        let mut rest = Values::from_slice(&[stop]);
        for _ in 0..2 {
            out.yield_values(&rest);
            out.open_else();
            out.yield_values(&[start]);
            rest = out.close();
        }
        // This tells the shapes that an unsigned index does not wrap.
        if range(out.function, start).is_natural() { out.op(Op::SMax, &[rest[0], start]) } else { rest[0] }
    }
}

/// Makes again, from the substitute for its root, the part of a chain of derefs that comes before the loop.
fn rebase(
    out: &mut Builder,
    pointer: Value,
    extents: &Extents,
    substitutes: &mut FxHashMap<Value, Value>,
) -> Option<Value> {
    if let Some(&substitute) = substitutes.get(&pointer) {
        return Some(substitute);
    }
    let mut data =
        out.function[out.function.def_inst(pointer).filter(|_| out.function.root(pointer) != pointer)?].clone();
    data.args[0] = rebase(out, data.args[0], extents, substitutes).filter(|_| !extents.is_inside(pointer))?;
    let copy = out.value(data.kind, &data.args, Type::PTR);
    substitutes.insert(pointer, copy);
    Some(copy)
}
