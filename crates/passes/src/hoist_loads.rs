//! Takes out of a counted loop the loads that only its own stores could change, behind a test that they do not. Works on
//! gang form; `version` does the same for a `foreach`.
//!
//! ```text
//! loop (%i) { store %to[%i], (load %gain) }    =>    if %gain is outside %to[..] { %g = load %gain; loop (%i) { store %to[%i], %g } } else { … }
//! ```

use std::ops::Range;

use abreast_analysis::loops::Induction;
use abreast_analysis::{Affine, Objects, Overlap, Term};
use abreast_cost::size;
use abreast_ir::{
    BranchHint, Builder, Function, Inst, InstKind, Layout, Op, Scalar, Type, Unroll, Value, Values, rewrite,
};
use cranelift_entity::EntitySet;

use crate::clone::Cloner;

const MOST_SIZE: usize = 200;
const MOST_TESTS: usize = 12;
/// Fewer turns than this do not repay the test.
const LEAST_TURNS: i64 = 4;
/// So that no product with an index of 32 bits, nor a sum of those, passes 64 bits.
const MOST_FACTOR: u64 = 1 << 24;

pub fn run(function: &mut Function, layout: Layout) -> bool {
    let objects = Objects::of(function);
    rewrite(function, |out, looping| {
        let plan = Plan::of(out.function, &objects, layout, looping)?;
        Some(plan.build(out, looping))
    })
}

/// The bytes that accesses reach, from an address that is linear in the counter.
struct Window {
    root: Value,
    terms: Vec<Term>,
    bytes: Range<i64>,
}

struct Plan {
    counter: Value,
    induction: Induction,
    step: i64,
    /// What the body computes the same in each turn, and of that the loads.
    invariant: Vec<Inst>,
    loads: Vec<Inst>,
    read: Vec<Window>,
    written: Vec<Window>,
}

impl Plan {
    fn of(function: &Function, objects: &Objects, layout: Layout, looping: Inst) -> Option<Plan> {
        let body =
            *function[looping].regions.first().filter(|_| function[looping].kind == InstKind::Loop(Unroll::Auto))?;
        let (insts, params) = (&function[body].insts, &function[body].params);
        let arms: Vec<_> = insts.iter().flat_map(|&inst| &function[inst].regions).collect();
        let is_straight = arms.len() == 2 && arms.iter().all(|&&arm| function[arm].insts.len() == 1);
        (is_straight && size(function, body) <= MOST_SIZE).then_some(())?;
        let (position, induction) =
            (0..params.len()).find_map(|at| Some((at, Induction::of(function, looping, params[at])?)))?;
        let step = function.as_int(function.as_op(function[function.terminator(body)].args[position])?.1[1])?;
        (induction.rises && function.ty(params[position]) == Type::I32).then_some(())?;
        let (invariant, loads, read, written) = Default::default();
        let mut plan = Plan { counter: params[position], induction, step, invariant, loads, read, written };
        let (mut varies, mut stores, mut candidates) = (EntitySet::new(), Vec::new(), Vec::new());
        varies.extend(params.iter().copied());
        for &inst in insts {
            let data = &function[inst];
            let is_fixed = data.args.iter().all(|&arg| !varies.contains(arg));
            match data.kind {
                InstKind::Op(op, _) if op.row().may_trap => {}
                _ if is_fixed && data.kind.is_pure() => {
                    plan.invariant.push(inst);
                    continue;
                }
                InstKind::Load(_) if is_fixed => candidates.push(inst),
                InstKind::Store(_) => stores.push(inst),
                _ if data.kind.has_effect() => return None,
                _ => {}
            }
            varies.extend(data.results.iter().copied());
        }
        let may_meet =
            |a: Inst, b: Inst| objects.overlap(function, function[a].args[0], function[b].args[0]) == Overlap::Possible;
        let root = |inst: Inst| function.root(function[inst].args[0]);
        plan.loads = candidates.into_iter().filter(|&load| stores.iter().all(|&it| root(it) != root(load))).collect();
        plan.loads.retain(|&load| !function.is_local(root(load)) && stores.iter().any(|&store| may_meet(store, load)));
        stores.retain(|&store| {
            plan.loads.iter().any(|&load| {
                objects.overlap(function, function[store].args[0], function[load].args[0]) != Overlap::Never
            })
        });
        let is_known = |term: &Term| {
            (term.value == plan.counter && term.signed == plan.induction.signed || !varies.contains(term.value))
                && term.factor.unsigned_abs() <= MOST_FACTOR
        };
        for (accesses, windows) in [(&plan.loads, &mut plan.read), (&stores, &mut plan.written)] {
            for data in accesses.iter().map(|&inst| &function[inst]) {
                let splits =
                    |term: Term, _, _: &[Value]| varies.contains(term.value) || function.ty(term.value) == Type::I64;
                let (root, Affine { constant, terms }) = Affine::of_address(function, layout, data.args[0], &splits);
                let (ty, start) = (
                    function.ty(*data.results.first().or(data.args.get(1))?),
                    i64::from(i32::try_from(constant).ok()?),
                );
                let end = start + (layout.bytes(ty.scalar) * u64::from(ty.lanes)) as i64;
                (!varies.contains(root) && !function.is_local(root) && terms.iter().all(is_known)).then_some(())?;
                match windows.iter_mut().find(|it| it.root == root && it.terms[..] == terms[..]) {
                    Some(window) => window.bytes = window.bytes.start.min(start)..window.bytes.end.max(end),
                    None => windows.push(Window { root, terms: terms.to_vec(), bytes: start..end }),
                }
            }
        }
        let tests = plan.read.len() * plan.written.len();
        ((1..=MOST_TESTS).contains(&tests) && !varies.contains(plan.induction.limit)).then_some(plan)
    }

    fn build(&self, out: &mut Builder, looping: Inst) -> Values {
        let (body, mut cloner) = (out.function[looping].regions[0], Cloner::default());
        for &inst in &self.invariant {
            cloner.append(out, inst);
            let copy = *out.function[out.region()].insts.last().expect("it was just placed");
            if let InstKind::Op(_, flags) = &mut out.function[copy].kind {
                *flags = flags.without_promises();
            }
        }
        let Induction { start, limit, signed, is_inclusive, .. } = self.induction;
        let [first, limit] = [start, cloner.value(out.function, limit)].map(|it| out.resize(it, Scalar::I64, signed));
        let (last, least) = (
            out.op_int(Op::Sub, limit, (!is_inclusive).into()),
            out.op_int(Op::Add, first, (LEAST_TURNS - 1) * self.step),
        );
        let mut holds = out.op(Op::SLe, &[least, last]);
        for written in &self.written {
            let ours = self.ends(out, &cloner, written, [first, last]);
            for read in &self.read {
                let theirs = self.ends(out, &cloner, read, [first, last]);
                let sides = [[ours[1], theirs[0]], [theirs[1], ours[0]]].map(|ends| out.op(Op::SLe, &ends));
                let are_apart = out.op(Op::Or, &sides);
                holds = out.op(Op::And, &[holds, are_apart]);
            }
        }
        let types: Vec<Type> = out.function[looping].results.iter().map(|&it| out.ty(it)).collect();
        out.open_if(holds, BranchHint::Likely, &types);
        self.loads.iter().for_each(|&load| cloner.append(out, load));
        let slow = Cloner::default().inst(out.function, looping);
        out.function[body].insts.retain(|inst| !self.loads.contains(inst));
        let fast = cloner.inst(out.function, looping);
        out.function[slow].kind = InstKind::Loop(Unroll::Never);
        for copy in [fast, slow] {
            out.append(copy);
            let results = out.function[copy].results.clone();
            out.yield_values(&results);
            if copy == fast {
                out.open_else();
            }
        }
        out.close()
    }

    /// The first address of a window in the whole loop, and the one after its last.
    fn ends(&self, out: &mut Builder, cloner: &Cloner, window: &Window, counters: [Value; 2]) -> [Value; 2] {
        let root = cloner.value(out.function, window.root);
        let root = out.convert(Op::PtrToInt, root, Scalar::I64);
        [(0, window.bytes.start), (1, window.bytes.end)].map(|(end, bytes)| {
            let start = out.op_int(Op::Add, root, bytes);
            window.terms.iter().fold(start, |sum, term| {
                let own = cloner.value(out.function, term.value);
                let index = if term.value == self.counter { counters[end ^ usize::from(term.factor < 0)] } else { own };
                let index = out.resize(index, Scalar::I64, term.signed);
                let bytes = out.op_int(Op::Mul, index, term.factor);
                out.op(Op::Add, &[sum, bytes])
            })
        })
    }
}
