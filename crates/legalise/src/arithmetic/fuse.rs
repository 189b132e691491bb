//! Fuses each product with the sum that takes it. LLVM would too, but only after it has moved shuffles between the two,
//! so one expression would round in one way for records that are transposed and in another for a uniform one.

use abreast_ir::{Flags, Function, Inst, InstKind, Op, Region, Value, Values};
use abreast_target::Feature;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::emit::Context;

pub fn fuse(context: &mut Context, function: &mut Function) {
    let Some(body) = function.body.filter(|_| context.target.has(Feature::Fma)) else { return };
    let mut uses = SecondaryMap::<Value, u32>::new();
    function.walk(body, &mut |inst| function[inst].args.iter().for_each(|&arg| uses[arg] += 1));
    let mut search = Search { function, uses, depths: SecondaryMap::new(), products: FxHashSet::default() };
    search.region(body, 0);
    let products = search.products;
    if products.is_empty() {
        return;
    }
    context.rewrite(function, |emit, inst| {
        let op = fusable(emit.function, inst).filter(|&op| op != Op::FMul)?;
        let terms = emit.function[inst].args.clone();
        let position = terms.iter().position(|term| products.contains(term))?;
        let factors = emit.function.as_op(terms[position])?.1;
        let mut args = [factors[0], factors[1], terms[1 - position]];
        if op == Op::FSub {
            let negated = if position == 0 { 2 } else { 0 };
            args[negated] = emit.op(Op::FNeg, &[args[negated]]);
        }
        Some(Values::from_elem(emit.op(Op::MulAdd, &args), 1))
    });
}

/// What LLVM may reassociate is left to it, and so are halves, which most targets compute as floats.
fn fusable(function: &Function, inst: Inst) -> Option<Op> {
    let InstKind::Op(op @ (Op::FAdd | Op::FSub | Op::FMul), flags) = function[inst].kind else { return None };
    let is_half = function.ty(function.result(inst)).scalar.bits() == 16;
    (flags.has(Flags::CONTRACT) && !flags.has(Flags::FAST) && !is_half).then_some(op)
}

struct Search<'f> {
    function: &'f Function,
    uses: SecondaryMap<Value, u32>,
    /// How many of the loops around each value change it.
    depths: SecondaryMap<Value, usize>,
    /// Those that only one sum takes, in their own region, and that cannot leave a loop without it.
    products: FxHashSet<Value>,
}

impl Search<'_> {
    fn region(&mut self, region: Region, depth: usize) {
        let function = self.function;
        function[region].params.iter().for_each(|&param| self.depths[param] = depth);
        let mut here = FxHashSet::default();
        for &inst in &function[region].insts {
            let data = &function[inst];
            let inner_depth = depth + usize::from(matches!(data.kind, InstKind::Loop(_)));
            data.regions.iter().for_each(|&inner| self.region(inner, inner_depth));
            let deepest = data.args.iter().map(|&arg| self.depths[arg]).max().unwrap_or(0);
            let own = if matches!(data.kind, InstKind::Op(..)) { deepest } else { depth };
            data.results.iter().for_each(|&result| self.depths[result] = own);
            match fusable(function, inst) {
                Some(Op::FMul) if self.uses[data.results[0]] == 1 => _ = here.insert(data.results[0]),
                Some(Op::FAdd | Op::FSub) => {
                    self.products
                        .extend(data.args.iter().filter(|&&arg| here.contains(&arg) && self.depths[arg] == own));
                }
                _ => {}
            }
        }
    }
}
