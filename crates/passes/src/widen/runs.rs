//! Accesses that are contiguous within each run of a few lanes, as the rows of a tile in `foreach_tiled` are: one short
//! vector access a run.

use abreast_analysis::steps;
use abreast_ir::{Access, InstKind, Op, Scalar, Type, Value, Values};

use super::Widener;

/// Shorter runs are no faster than a gather.
const LEAST_RUN: u32 = 4;

impl Widener<'_> {
    /// The length of the runs in which an access is contiguous.
    pub(super) fn run_length(&self, deref: Value, bytes: i64) -> Option<u32> {
        let (index, _, _) = self.varying_term(deref).filter(|&(_, factor, step)| factor == bytes && step == 0)?;
        let lengths = std::iter::successors(Some(self.lanes / 2), |length| Some(length / 2));
        lengths
            .take_while(|&it| it >= LEAST_RUN)
            .find(|&length| steps(self.source, self.shapes, index, length) == Some(1..=1))
    }

    fn run_of(&mut self, vector: Value, first: u32, length: u32) -> Value {
        let indices: Vec<u32> = (first..first + length).collect();
        self.out.permute(vector, vector, &indices)
    }

    /// The address of the run at `first`, any value, and the run's mask unless all lanes are on.
    fn run_operands(&mut self, gather: (Value, Value, u32), first: u32, length: u32, value: Option<Value>) -> Values {
        let ((base, offsets, scale), lane) = (gather, self.out.int(Type::I32, first.into()));
        let offset = self.out.op(Op::Extract, &[offsets, lane]);
        let offset = self.out.resize(offset, Scalar::I64, true);
        let bytes = self.out.op_int(Op::Mul, offset, scale.into());
        let mut operands = Values::from_slice(&[self.out.op(Op::PtrAdd, &[base, bytes])]);
        for vector in value.into_iter().chain(Some(self.mask).filter(|_| !self.all_on())) {
            operands.push(self.run_of(vector, first, length));
        }
        operands
    }

    pub(super) fn load_runs(&mut self, gather: (Value, Value, u32), length: u32, ty: Type) -> Value {
        let load = |first| {
            let operands = self.run_operands(gather, first, length, None);
            self.out.value(InstKind::Load(Access::default()), &operands, ty.with_lanes(length))
        };
        let mut parts: Vec<Value> = (0..ty.lanes).step_by(length as usize).map(load).collect();
        while parts.len() > 1 {
            let both: Vec<u32> = (0..2 * self.out.ty(parts[0]).lanes).collect();
            parts = parts.chunks(2).map(|pair| self.out.permute(pair[0], pair[1], &both)).collect();
        }
        parts[0]
    }

    pub(super) fn store_runs(&mut self, gather: (Value, Value, u32), length: u32, value: Value) {
        for first in (0..self.lanes).step_by(length as usize) {
            let operands = self.run_operands(gather, first, length, Some(value));
            self.out.inst(InstKind::Store(Access::default()), &operands, &[]);
        }
    }
}
