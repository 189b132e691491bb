//! Where gangs run at once, they update the variables that they carry one after another, as if they had run so.

use abreast_analysis::{Shape, fusable_product};
use abreast_ir::{Inst, InstKind, Op, Value};

use super::Widener;

impl Widener<'_> {
    /// Where each variable only takes an integer sum, an extreme or the like, the order does not matter. The gangs' values are
    /// then combined first, while they may still be narrow.
    fn accumulate_at_once(&mut self, insts: &[Inst]) -> Option<()> {
        let source = self.source;
        let update = |&store: &Inst| {
            let (op, operands) = source.as_op(*source[store].args.get(1)?)?;
            let loads = |value: Value| {
                source
                    .def_inst(value)
                    .is_some_and(|it| insts.contains(&it) && source[it].args[..] == source[store].args[..1])
            };
            let other = operands[1 - operands.iter().position(|&it| loads(it)).filter(|_| operands.len() == 2)?];
            let is_own = source.def_inst(other).is_some_and(|it| insts.contains(&it));
            let is_free =
                matches!(op, Op::Add | Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax);
            (is_free && !is_own && source.ty(other).scalar.is_int()).then_some((source[store].args[0], op, other))
        };
        let updates: Vec<_> =
            insts.iter().filter(|&&it| source[it].kind.is_store()).map(update).collect::<Option<_>>()?;
        let is_distinct = (1..updates.len()).all(|at| updates[..at].iter().all(|it| it.0 != updates[at].0));
        (self.all_on() && is_distinct && insts.len() == 3 * updates.len()).then_some(())?;
        for (variable, op, other) in updates {
            let mut value = self.vector(other);
            while let lanes = self.out.ty(value).lanes / 2
                && lanes >= self.layout.width
            {
                let halves =
                    [0, lanes].map(|first| self.out.permute(value, value, &Vec::from_iter(first..first + lanes)));
                value = self.out.op(op, &halves);
            }
            let variable = self.held(variable);
            let old = self.out.load(variable);
            let new = self.out.op(op, &[old, value]);
            self.out.store(variable, new);
        }
        Some(())
    }

    /// Widens a region's part of an [`abreast_analysis::Accumulation`].
    pub(super) fn accumulate(&mut self, insts: &[Inst]) {
        let source = self.source;
        let args = |insts: &[Inst]| insts.iter().flat_map(|&inst| source[inst].args.clone()).collect::<Vec<Value>>();
        if self.accumulate_at_once(insts).is_some() {
            return;
        }
        // A product is made again beside its sum, so that they are fused here if they are in a single gang.
        let products = args(insts).into_iter().filter_map(|arg| fusable_product(source, arg));
        let mut all: Vec<Inst> =
            products.filter(|&it| !insts.contains(&it) && !self.shapes.is_uniform(source.result(it))).collect();
        all.extend(insts);
        let is_made = |value: Value| source.def_inst(value).is_some_and(|inst| insts.contains(&inst));
        let inputs = args(&all).into_iter().filter(|&arg| !self.shapes.is_uniform(arg) && !is_made(arg));
        let inputs: Vec<(Value, Value)> = inputs.map(|arg| (arg, self.values[arg].expect("it is no deref"))).collect();

        let (mask, lanes) = (self.mask, self.lanes);
        self.lanes = self.layout.width;
        for first in (0..lanes).step_by(self.lanes as usize) {
            let indices: Vec<u32> = (first..first + self.lanes).collect();
            for &(input, wide) in &inputs {
                self.values[input] = Some(match self.shapes.get(input) {
                    Shape::Linear { stride, .. } => self.out.op_int(Op::Add, wide, stride.wrapping_mul(first.into())),
                    _ => self.out.permute(wide, wide, &indices),
                });
            }
            self.mask = match self.out.function.as_bits(mask) {
                Some(bits) => self.out.int(self.mask_type(), bits as i64),
                None => self.out.permute(mask, mask, &indices),
            };
            for &inst in &all {
                match source[inst].kind {
                    InstKind::Op(op, flags) => self.operation(inst, op, flags),
                    InstKind::Load(access) => self.load(inst, access),
                    InstKind::Store(access) => self.store(inst, access),
                    _ => unreachable!("an accumulation only computes, loads and stores"),
                }
            }
        }
        inputs.into_iter().for_each(|(input, wide)| self.values[input] = Some(wide));
        (self.mask, self.lanes) = (mask, lanes);
    }
}
