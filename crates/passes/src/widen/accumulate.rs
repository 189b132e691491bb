//! Where gangs run at once, they update the variables that they carry one after another, as if they had run so.

use abreast_analysis::{Shape, fusable_product};
use abreast_ir::{Inst, InstKind, Op, Value};

use super::Widener;

impl Widener<'_> {
    /// Widens a region's part of an [`abreast_analysis::Accumulation`].
    pub(super) fn accumulate(&mut self, insts: &[Inst]) {
        let source = self.source;
        let args = |insts: &[Inst]| insts.iter().flat_map(|&inst| source[inst].args.clone()).collect::<Vec<Value>>();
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
