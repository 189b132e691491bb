//! Loads whose index rises by 0 or 1 from lane to lane, as a clamped or a halved one does: the elements between the
//! first active lane's and the last's are loaded at once, and shuffled into place.

use abreast_analysis::steps;
use abreast_ir::{Access, InstKind, Op, Scalar, Type, Value};
use abreast_target::Feature;

use super::Widener;

impl Widener<'_> {
    pub(super) fn reads_a_window(&self, deref: Value, ty: Type) -> bool {
        let bytes = self.layout.bytes(ty.scalar) as u32;
        let is_cheap = self.target.has(Feature::Avx2)
            && self.has_masked_access(ty)
            && bytes * self.lanes <= 2 * self.target.register_bytes();
        let Some((index, factor, 0)) = self.varying_term(deref) else { return false };
        let is_dense =
            steps(self.source, self.shapes, index, self.lanes).is_some_and(|it| *it.start() >= 0 && *it.end() <= 1);
        is_cheap && factor == bytes.into() && self.source.ty(index) == Type::I32 && is_dense
    }

    pub(super) fn load_window(&mut self, base: Value, offsets: Value, scale: u32, ty: Type) -> Value {
        self.leave_if_empty();
        let bits = self.out.op(Op::Ballot, &[self.mask]);
        let lanes = [self.lowest_lane(bits), self.highest_lane(bits)];
        let [first, last] = lanes.map(|lane| self.out.op(Op::Extract, &[offsets, lane]));
        let bytes = self.out.resize(first, Scalar::I64, true);
        let bytes = self.out.op_int(Op::Mul, bytes, scale.into());
        let start = self.out.op(Op::PtrAdd, &[base, bytes]);
        let reach = self.out.op(Op::Sub, &[last, first]);
        let [first, reach] = [first, reach].map(|it| self.out.splat(it, self.lanes));
        let steps = self.lane_steps(Scalar::I32, 1);
        let wanted = self.out.op(Op::SLe, &[steps, reach]);
        let window = self.out.value(InstKind::Load(Access::default()), &[start, wanted], ty);
        let positions = self.out.op(Op::Sub, &[offsets, first]);
        self.out.op(Op::Shuffle, &[window, positions])
    }
}
