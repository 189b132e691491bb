//! Code under a test such as `programIndex == k`, as in `foreach_active`: at most one lane is on, and its number is
//! known, so its accesses are scalar.

use abreast_analysis::Shape;
use abreast_ir::{InstKind, Op, Region, Scalar, Value};
use rustc_hash::FxHashSet;

use super::Widener;

/// The one lane that may be on.
#[derive(Clone, Copy)]
pub(super) struct OneLane {
    pub lane: Value,
    /// Whether operations are done for that lane alone too.
    pub is_scalar: bool,
    /// The mask of its accesses, if it may be off.
    pub is_on: Option<Value>,
}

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

    /// Whether code needs what it computes only in the lanes that are on. It may take the `lane` that is.
    pub(super) fn keeps_to_lane(&self, region: Region, lane: Option<Value>) -> bool {
        let (source, mut keeps) = (self.source, self.options.optimise);
        let mut inside = FxHashSet::<Value>::default();
        source.walk(region, &mut |inst| {
            let data = &source[inst];
            keeps &= match data.kind {
                InstKind::Op(Op::Extract, _) => Some(data.args[1]) == lane || !inside.contains(&data.args[0]),
                InstKind::Op(Op::LaneIndex | Op::Width, _) => true,
                InstKind::Op(op, _) => op.row().is_pure() && !op.row().reads_other_lanes(),
                InstKind::Store(access) => !access.all_lanes,
                InstKind::Call(_) | InstKind::CallIndirect(_) | InstKind::Print(_) => false,
                InstKind::Unmasked | InstKind::Foreach(_) | InstKind::Loop(_) => false,
                _ => true,
            };
            inside.extend(&data.results);
        });
        keeps
    }

    /// What one lane has of a value.
    pub(super) fn in_lane(&mut self, value: Value, lane: Value) -> Value {
        let is_step = self.source.as_deref(value).is_some_and(|(_, args)| !args.is_empty());
        match self.shapes.get(value) {
            Shape::Uniform => self.held(value),
            _ if is_step => {
                let (base, offset) = self.address_in_lane(value, 0, lane);
                self.out.add_bytes(base, offset)
            }
            Shape::Linear { stride, .. } => {
                let (first, scalar) = (self.held(value), self.source.ty(value).scalar);
                let lane = self.out.op_int(Op::URem, lane, self.lanes.into());
                let lane = self.out.resize(lane, if scalar == Scalar::Ptr { Scalar::I64 } else { scalar }, false);
                let distance = self.out.op_int(Op::Mul, lane, stride);
                self.out.op(if scalar == Scalar::Ptr { Op::PtrAdd } else { Op::Add }, &[first, distance])
            }
            Shape::Varying => {
                let vector = self.held(value);
                self.out.op(Op::Extract, &[vector, lane])
            }
        }
    }
}
