//! Folding, by the table's meanings, and the rules for operations across lanes.

use abreast_ir::ops::{GangOperands, Meaning};
use abreast_ir::{Form, Inst, InstKind, Op, Scalar, Type, Value, ValueDef};
use smallvec::SmallVec;

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn fold(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let function = &*self.function;
        if args.is_empty() || !args.iter().all(|&arg| function.is_constant(arg)) {
            return None;
        }
        let types: SmallVec<[Scalar; 4]> = args.iter().map(|&arg| function.ty(arg).scalar).collect();
        let same_in_all: Option<SmallVec<[u64; 4]>> = args.iter().map(|&arg| function.as_bits(arg)).collect();
        if let Some(bits) = same_in_all.and_then(|bits| op.fold(&types, &bits, ty.scalar)) {
            return Some(self.function.constant(ty, bits));
        }
        if self.module.form == Form::Lane {
            return None;
        }
        let operands: Vec<Vec<u64>> = args.iter().map(|&arg| function.as_lanes(arg)).collect::<Option<_>>()?;
        let lanes: Vec<u64> = match op.row().meaning {
            Meaning::Gang(meaning) => {
                let operands: Vec<&[u64]> = operands.iter().map(Vec::as_slice).collect();
                meaning(&GangOperands {
                    row_type: op.row().row_type(&types)?,
                    width: operands[0].len(),
                    operands: &operands,
                })
            }
            _ => {
                let in_lane = |lane: usize| operands.iter().map(|it| it[lane]).collect::<SmallVec<[u64; 4]>>();
                (0..ty.lanes as usize).map(|lane| op.fold(&types, &in_lane(lane), ty.scalar)).collect::<Option<_>>()?
            }
        };
        Some(self.function.constant_lanes(ty, lanes))
    }

    fn as_splat(&self, value: Value) -> Option<Value> {
        let data = &self.function[self.function.def_inst(value)?];
        (data.kind == InstKind::Splat).then(|| data.args[0])
    }

    pub(super) fn rewrite_across_lanes(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        match (op, self.module.form) {
            (Op::Any | Op::All | Op::Extract, Form::Lane) => Some(args[0]).filter(|&it| self.function.is_constant(it)),
            (Op::Any | Op::All | Op::Extract, Form::Gang) => self.as_splat(args[0]),
            (Op::Shuffle | Op::Shuffle2, Form::Gang) => {
                let (&indices, sources) = args.split_last()?;
                let choices = ty.lanes * sources.len() as u32;
                let indices = self.function.as_lanes(indices)?.into_iter().map(|it| it as u32 % choices).collect();
                Some(self.make(InstKind::Permute(indices), &[sources[0], *sources.last()?], ty))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_vector(&mut self, inst: Inst, ty: Type) -> Option<Value> {
        let data = &self.function[inst];
        let &first = data.args.first()?;
        match (&data.kind, self.function.def(first)) {
            (InstKind::Splat, &ValueDef::Constant(bits)) => Some(self.function.constant(ty, bits)),
            (InstKind::Splat, ValueDef::Unspecified) => Some(self.function.unspecified(ty)),
            (InstKind::Permute(indices), _) if self.function.ty(first) == ty => {
                indices.iter().copied().eq(0..ty.lanes).then_some(first)
            }
            _ => None,
        }
    }
}
