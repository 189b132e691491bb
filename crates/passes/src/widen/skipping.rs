//! What may run under an empty mask, and what is cheaper to run than to skip.

use abreast_cost::Lanes;
use abreast_ir::{Inst, InstKind, MemKind, Step, Type, Value};

use super::Widener;

impl Widener<'_> {
    /// Whether running this with no lane on could trap or be seen. Terminators decide for themselves.
    pub(super) fn needs_a_lane(&self, inst: Inst) -> bool {
        let data = &self.source[inst];
        match &data.kind {
            InstKind::Op(op, _) if op.row().may_trap => {
                self.shapes.is_uniform(data.args[1]) && self.source.as_int(data.args[1]).is_none_or(|by| by <= 0)
            }
            InstKind::Op(op, _) => op.row().has_effect(),
            InstKind::Deref(_) | InstKind::FunctionAddress(_) | InstKind::Block => false,
            InstKind::If(_) => !self.shapes.is_divergent(inst),
            InstKind::Load(_) => self.shapes.is_uniform(data.args[0]) && !self.is_inside_variable(data.args[0]),
            InstKind::Store(_) if self.is_whole_vector(data.args[0]) => {
                let is_private = self.source.is_local(self.source.root(data.args[0]));
                !(is_private && self.is_inside_variable(data.args[0]))
            }
            InstKind::Store(_) => self.shapes.is_uniform(data.args[0]),
            kind => !kind.is_terminator(),
        }
    }

    /// Whether the target has instructions that load and store this type under a mask.
    pub(super) fn has_masked_access(&self, ty: Type) -> bool {
        self.target.has_masked_access(self.layout.bytes(ty.scalar))
    }

    /// Whether a deref is a variable, or a part of one by a constant path.
    fn is_inside_variable(&self, pointer: Value) -> bool {
        let Some((deref, args)) = self.source.as_deref(pointer) else { return false };
        match deref.step {
            Step::Local(_) | Step::Global(_) => true,
            Step::Member(_) => self.is_inside_variable(args[0]),
            Step::Element => {
                let length = match self.source.as_deref(args[0]).map(|(array, _)| array.ty.lane_kind()) {
                    Some(&MemKind::Array { length, .. }) => length,
                    _ => 0,
                };
                self.source.as_bits(args[1]).is_some_and(|index| index < length) && self.is_inside_variable(args[0])
            }
            Step::Offset | Step::Cast => false,
        }
    }

    /// Whether to test the mask before these instructions, rather than run them for no lane.
    pub(super) fn is_worth_skipping(&self, insts: &[Inst]) -> bool {
        // Where lanes are at different stages of their work, a branch is harder to predict.
        let mut budget = self.model.timings.branch * if self.is_in_divergent_loop() { 2.0 } else { 1.0 };
        !self.options.optimise || self.spend(insts, &mut budget).is_none()
    }

    fn spend(&self, insts: &[Inst], budget: &mut f32) -> Option<()> {
        for &inst in insts {
            let lanes = Lanes { are_all_on: false, ..self.model.one_register() };
            let work = self.model.of(self.source, self.shapes, inst, lanes).work;
            // A product is free only if a sum follows it, and a branch on a mask becomes selects.
            *budget -=
                if matches!(self.source[inst].kind, InstKind::Op(..) | InstKind::If(_)) { work.max(1.0) } else { work };
            (*budget >= 0.0 && !self.needs_a_lane(inst)).then_some(())?;
            for &region in &self.source[inst].regions {
                self.spend(&self.source[region].insts, budget)?;
            }
        }
        Some(())
    }
}
