//! Accesses that are contiguous unless their index wraps round within the gang, as an unsigned one may.
//!
//! ```text
//! load %a[zext %i]    =>    if %i0 + 7 does not wrap { load %a + %i0 } else { one masked load for each side }
//! ```

use abreast_analysis::{Shape, Term};
use abreast_ir::{Access, BranchHint, InstKind, Op, Scalar, Type, Value, Values};

use super::Widener;

impl Widener<'_> {
    /// The index of such an access.
    pub(super) fn wrapping_index(&self, deref: Value, ty: Type) -> Option<Term> {
        let (term, lane_stride) = self.lone_term(deref)?;
        let counts_lanes = matches!(self.shapes.get(term.value), Shape::Linear { stride: 1, .. });
        (counts_lanes && lane_stride == 0 && term.factor == self.layout.bytes(ty.scalar) as i64).then_some(term)
    }

    /// Stores `stored`, or else gives what it loads.
    pub(super) fn access_wrapping(&mut self, deref: Value, index: Term, ty: Type, stored: Option<Value>) -> Values {
        let (base, first, lanes) = (self.uniform_part(deref), self.held(index.value), self.vector(index.value));
        let start = self.out.resize(first, Scalar::I64, index.signed);
        let bytes = self.out.op_int(Op::Mul, start, index.factor);
        let (start, less) = (self.out.op(Op::PtrAdd, &[base, bytes]), if index.signed { Op::SLt } else { Op::ULt });
        let last = self.out.op_int(Op::Add, first, (self.lanes - 1).into());
        let (rises, results) = (self.out.op(less, &[first, last]), stored.is_none().then_some(ty));
        self.out.open_if(rises, BranchHint::Likely, results.as_slice());
        let whole = self.access_at(start, self.mask, ty, stored);
        self.out.yield_values(&whole);

        self.out.open_else();
        let first = self.out.splat(first, self.lanes);
        let has_wrapped = self.out.op(less, &[lanes, first]);
        let restart = self.out.add_bytes(start, -index.factor << self.source.ty(index.value).scalar.bits());
        let sides = [(start, self.out.op(Op::Not, &[has_wrapped])), (restart, has_wrapped)].map(|(start, side)| {
            let mask = self.out.op(Op::And, &[self.mask, side]);
            self.access_at(start, mask, ty, stored)
        });
        let joined: Values =
            sides[0].iter().zip(&sides[1]).map(|(&high, &low)| self.out.select(has_wrapped, low, high)).collect();
        self.out.yield_values(&joined);
        self.out.close()
    }

    fn access_at(&mut self, pointer: Value, mask: Value, ty: Type, stored: Option<Value>) -> Values {
        let mask = Some(mask).filter(|&mask| self.out.function.as_bits(mask) != Some(1));
        let operands: Values = [pointer].into_iter().chain(stored).chain(mask).collect();
        let inst = match stored {
            Some(_) => self.out.inst(InstKind::Store(Access::default()), &operands, &[]),
            None => self.out.inst(InstKind::Load(Access::default()), &operands, &[ty]),
        };
        self.out.function[inst].results.clone()
    }
}
