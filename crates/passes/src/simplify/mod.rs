//! Folds constants, applies algebraic rules, shares equal values and tidies control flow, in one forward walk.
//!
//! ```text
//! %a = add %x, 1; %b = add %a, 2; if true { store %p, %b }    =>    %b = add %x, 3; store %p, %b
//! ```

mod control;
mod derefs;
mod rules;
mod sums;
mod vectors;

use std::mem;

use abreast_ir::{Flags, Function, Inst, InstKind, Module, Op, Region, Replacements, Span, Type, Value, Values};
use rustc_hash::FxHashMap;

use abreast_analysis::Joins;

/// The last part tells apart the divisions that are computed for different lanes.
type Key = (InstKind, Values, Type, u32);

/// It keeps no account of what it changes, and so says that it has.
pub fn run(function: &mut Function, module: &Module) -> bool {
    let Some(body) = function.body else { return false };
    let mut simplifier = Simplifier {
        joins: Joins::of(function),
        function,
        module,
        replacements: Replacements::default(),
        known: FxHashMap::default(),
        learned: Vec::new(),
        edges: FxHashMap::default(),
        out: Vec::new(),
        turned_on: 0,
        span: Span::NONE,
    };
    simplifier.region(body);
    true
}

struct Simplifier<'a> {
    function: &'a mut Function,
    module: &'a Module,
    /// As they were before this run.
    joins: Joins,
    replacements: Replacements,
    /// The pure values in scope, and the order in which they came.
    known: FxHashMap<Key, Value>,
    learned: Vec<Key>,
    /// The exits to each construct that are still there.
    edges: FxHashMap<Inst, Vec<Inst>>,
    /// The instructions of the current region so far.
    out: Vec<Inst>,
    /// How many constructs around it turn lanes on.
    turned_on: u32,
    span: Span,
}

impl Simplifier<'_> {
    fn region(&mut self, region: Region) {
        let (outer, scope) = (mem::take(&mut self.out), self.learned.len());
        for inst in mem::take(&mut self.function[region].insts) {
            self.visit(inst);
        }
        for key in self.learned.drain(scope..) {
            self.known.remove(&key);
        }
        self.function[region].insts = mem::replace(&mut self.out, outer);
    }

    fn is_terminated(&self) -> bool {
        self.out.last().is_some_and(|&last| self.function[last].kind.is_terminator())
    }

    fn visit(&mut self, inst: Inst) {
        if self.is_terminated() {
            return;
        }
        self.replacements.apply(self.function, inst);
        self.span = self.function[inst].span;
        let data = &self.function[inst];
        if !data.regions.is_empty() {
            let turns_on = u32::from(matches!(data.kind, InstKind::Unmasked | InstKind::Foreach(_)));
            self.turned_on += turns_on;
            self.construct(inst);
            self.turned_on -= turns_on;
        } else if data.kind.is_pure() && data.results.len() == 1 {
            let result = data.results[0];
            let value = self.pure(inst);
            self.replacements.insert(result, value);
        } else if let Some(constant) = self.fold_load(inst) {
            self.replacements.insert(self.function.result(inst), constant);
        } else {
            if let InstKind::Exit(target) = self.function[inst].kind {
                self.edges.entry(target).or_default().push(inst);
            }
            self.out.push(inst);
        }
    }

    /// Places a pure instruction unless a simpler or an equal value is at hand, and gives its value.
    fn pure(&mut self, inst: Inst) -> Value {
        let result = self.function.result(inst);
        let ty = self.function.ty(result);
        let simpler = match self.function[inst].kind {
            InstKind::Op(op, flags) => {
                self.order_operands(inst, op);
                let args = self.function[inst].args.clone();
                self.fold(op, &args, ty)
                    .or_else(|| self.rewrite_op(op, flags, &args, ty))
                    .or_else(|| self.rebase_sum(inst))
            }
            InstKind::Deref(_) => self.rewrite_deref(inst),
            _ => self.rewrite_vector(inst, ty),
        };
        if let Some(value) = simpler {
            return value;
        }
        let data = &self.function[inst];
        let skips_idle_lanes = matches!(data.kind, InstKind::Op(op, _) if op.row().may_trap);
        let key = (data.kind.clone(), data.args.clone(), ty, if skips_idle_lanes { self.turned_on } else { 0 });
        *self.known.entry(key).or_insert_with_key(|key| {
            self.learned.push(key.clone());
            self.out.push(inst);
            result
        })
    }

    /// Puts a constant second, and otherwise the older value first.
    fn order_operands(&mut self, inst: Inst, op: Op) {
        if let [a, b] = self.function[inst].args[..]
            && op.row().commutes
            && (self.function.is_constant(a), a) > (self.function.is_constant(b), b)
        {
            self.function[inst].args.swap(0, 1);
        }
    }

    fn make(&mut self, kind: InstKind, args: &[Value], ty: Type) -> Value {
        let inst = self.function.new_inst(kind, args, &[ty], self.span);
        self.pure(inst)
    }

    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.make(InstKind::Op(op, Flags::NONE), args, ty)
    }

    fn replace_all(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.replacements.insert(old, new);
        }
    }
}
