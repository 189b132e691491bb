//! Loads whose index rises by 0 or 1 from lane to lane, as a clamped or a halved one does: the elements between the
//! first active lane's and the last's are loaded at once, and shuffled into place.

use abreast_ir::{Access, Flags, InstKind, Op, Scalar, Type, Value};
use abreast_target::Feature;

use super::Widener;

impl Widener<'_> {
    pub(super) fn reads_a_window(&self, deref: Value, ty: Type) -> bool {
        let bytes = self.layout.bytes(ty.scalar) as u32;
        let is_cheap = self.target.has(Feature::Avx2)
            && self.has_masked_access(ty)
            && bytes * self.lanes <= 2 * self.target.register_bytes();
        let Some((index, factor, 0)) = self.varying_term(deref) else { return false };
        is_cheap && factor == bytes.into() && self.source.ty(index) == Type::I32 && self.creeps(index, 8)
    }

    fn creeps(&self, index: Value, depth: u32) -> bool {
        if let Some(stride) = self.shapes.get(index).extended_stride(Scalar::I32, true) {
            return stride == 0 || stride == 1;
        }
        let Some(data) = self.source.def_inst(index).filter(|_| depth > 0).map(|inst| &self.source[inst]) else {
            return false;
        };
        let (&InstKind::Op(op, flags), &[a, b]) = (&data.kind, &data.args[..]) else { return false };
        let creeps = |value| self.creeps(value, depth - 1);
        let uniform = |value| self.shapes.is_uniform(value);
        match op {
            Op::SMin | Op::SMax => creeps(a) && creeps(b),
            Op::Add if uniform(a) => flags.has(Flags::NO_SIGNED_WRAP) && creeps(b),
            Op::Add | Op::Sub => flags.has(Flags::NO_SIGNED_WRAP) && uniform(b) && creeps(a),
            Op::AShr | Op::SDiv => self.source.as_int(b).is_some_and(|by| by > 0) && creeps(a),
            _ => false,
        }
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
