//! Lane memory at an index with few possible values: one masked vector access for each, and no gather or scatter.

use abreast_ir::{Access, Flags, InstKind, Op, Scalar, Type, Value};

use super::Widener;
use abreast_analysis::{Shape, range};
use abreast_cost::Lanes;

/// Each choice needs a comparison, a conjunction and a merge.
const MASK_WORK: f32 = 3.0;

impl Widener<'_> {
    /// The address and the mask of each vector that an access may touch, if they are few.
    pub(super) fn choices(&mut self, deref: Value, ty: Type, is_store: bool) -> Option<Vec<(Value, Value)>> {
        let is_per_lane = self.source.as_deref(deref)?.0.ty.is_per_lane();
        let bytes = self.layout.bytes(ty.scalar);
        let (index, factor, lane_stride) =
            self.varying_term(deref).filter(|_| is_per_lane && self.has_masked_access(ty))?;
        let range = range(self.source, index);
        let lanes = Lanes { count: self.lanes, are_all_on: false };
        let [masked, scattered] = [Shape::Linear { stride: bytes as i64, exact: Flags::NONE }, Shape::Varying]
            .map(|shape| self.model.access(Some(shape), ty, is_store, lanes).work);
        let most = (scattered / (masked + MASK_WORK * self.model.registers(ty.scalar) as f32)) as i64;
        if range.most - range.least >= most.into() || lane_stride != bytes as i64 {
            return None;
        }
        let (base, index) = (self.uniform_part(deref), self.vector(index));
        let choices = (range.least as i64..=range.most as i64).map(|choice| {
            let is_chosen = self.out.op_int(Op::Eq, index, choice);
            (self.out.add_bytes(base, choice.wrapping_mul(factor)), self.out.op(Op::And, &[self.mask, is_chosen]))
        });
        Some(choices.collect())
    }

    pub(super) fn load_choices(&mut self, choices: Vec<(Value, Value)>, ty: Type) -> Value {
        let bits = Scalar::int_of_bits(self.layout.bytes(ty.scalar) as u32 * 8).unwrap_or(ty.scalar);
        let mut merged = self.out.int(ty.with_scalar(bits), 0);
        for (address, mask) in choices {
            let part = self.out.value(InstKind::Load(Access::default()), &[address, mask], ty.with_scalar(bits));
            merged = self.out.op(Op::Or, &[merged, part]);
        }
        self.out.convert(if ty.scalar == Scalar::Ptr { Op::IntToPtr } else { Op::Bitcast }, merged, ty.scalar)
    }
}
