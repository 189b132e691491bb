//! Code under a test such as `programIndex == k`, as in `foreach_active`: at most one lane is on, and its number is
//! known, so its accesses are scalar.

use abreast_ir::{Op, Scalar, Value};

use super::Widener;
use super::address::Address;

impl Widener<'_> {
    /// The one lane in which a condition can be true. It may be past the last.
    pub(super) fn only_lane(&mut self, condition: Value) -> Option<Value> {
        let (Op::Eq, &[a, b]) = self.source.as_op(condition)? else { return None };
        let (rising, fixed) = match [a, b].map(|it| self.shapes.get(it).stride()) {
            [Some(1), Some(0)] => (a, b),
            [Some(0), Some(1)] => (b, a),
            _ => return None,
        };
        let operands = [self.held(fixed), self.held(rising)];
        (self.source.ty(a).scalar == Scalar::I32).then(|| self.out.op(Op::Sub, &operands))
    }

    /// Whether `lane` exists and is on in `mask`.
    pub(super) fn has_lane(&mut self, mask: Value, lane: Value) -> Value {
        let exists = self.out.op_int(Op::ULt, lane, self.lanes.into());
        let (bits, lane) =
            (self.out.op(Op::Ballot, &[mask]), self.out.op_int(Op::And, lane, i64::from(self.lanes) - 1));
        let lane = self.out.resize(lane, Scalar::I64, false);
        let bit = self.out.op(Op::LShr, &[bits, lane]);
        let bit = self.out.op_int(Op::And, bit, 1);
        let is_on = self.out.op_int(Op::Ne, bit, 0);
        if self.out.function.as_bits(mask) == Some(1) { exists } else { self.out.op(Op::And, &[exists, is_on]) }
    }

    /// The address of that lane alone, as if all lanes had it.
    pub(super) fn address_of_lane(&mut self, address: Address, lane: Value) -> Address {
        let (base, offset, index, scale) = match address {
            Address::Strided { stride: 0, .. } => return address,
            Address::Strided { base, offset, stride } => (base, offset, lane, stride),
            Address::Scattered { base, offsets, scale } => {
                (base, 0, self.out.op(Op::Extract, &[offsets, lane]), scale.into())
            }
        };
        let index = self.out.resize(index, Scalar::I64, true);
        let bytes = self.out.op_int(Op::Mul, index, scale);
        let base = match self.out.function.as_bits(base) {
            Some(0) => self.out.convert(Op::IntToPtr, bytes, Scalar::Ptr),
            _ => self.out.op(Op::PtrAdd, &[base, bytes]),
        };
        Address::Strided { base, offset, stride: 0 }
    }
}
