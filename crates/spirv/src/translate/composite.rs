//! Building composites and taking them apart, which moves no data.

use abreast_ir::{Op as Ir, Scalar, Value};
use spirv::Op;

use super::{Operation, Outcome, Translator};
use crate::{Result, invalid};

/// A component of a shuffle that may be anything.
const ANY_COMPONENT: u32 = u32::MAX;

impl Translator<'_> {
    pub(super) fn composite(&mut self, operation: Operation) -> Outcome {
        let (emit, Operation { op, ty, operands }) = (self.emit, operation);
        let operand = |position| self.data(operands.word(position)?);
        Ok(Some(match op {
            // glslang copies so between the `bool`s of a variable and the integers that stand for them in a buffer.
            Op::CopyLogical => (operand(0)?.scalars.iter().zip(ty.scalars()?))
                .map(|(&value, to)| match (emit.scalar(value), to) {
                    (Scalar::I32, Scalar::Bool) => emit.op_int(Ir::Ne, value, 0),
                    (Scalar::Bool, Scalar::I32) => emit.resize(value, to, false),
                    _ => value,
                })
                .collect(),
            Op::CompositeConstruct if ty.as_cooperative().is_none() => {
                self.concatenate(operands.0, ty.scalars()?.len())?
            }
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => {
                operand(0)?.scalars.iter().copied().cycle().take(ty.scalars()?.len()).collect()
            }
            Op::CompositeExtract => {
                let whole = operand(0)?;
                whole.scalars[whole.ty.range_of(operands.skip(1).0)?].to_vec()
            }
            Op::CompositeInsert => {
                let whole = operand(1)?;
                let mut scalars = whole.scalars.to_vec();
                scalars.splice(whole.ty.range_of(operands.skip(2).0)?, operand(0)?.scalars.iter().copied());
                scalars
            }
            Op::VectorShuffle => {
                let both = [self.scalars(operands.word(0)?)?, self.scalars(operands.word(1)?)?].concat();
                let pick = |&index: &u32| both.get(if index == ANY_COMPONENT { 0 } else { index as usize }).copied();
                operands
                    .skip(2)
                    .0
                    .iter()
                    .map(pick)
                    .collect::<Option<_>>()
                    .ok_or_else(|| invalid("a component is out of range"))?
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (self.scalars(operands.word(0)?)?, self.scalar(operands.word(1)?)?);
                let choose =
                    |otherwise, (at, &component)| emit.select(emit.op_int(Ir::Eq, index, at), component, otherwise);
                vec![(0..).zip(vector.iter()).fold(emit.int_like(vector[0], 0), choose)]
            }
            Op::VectorInsertDynamic => {
                let (new, index) = (self.scalar(operands.word(1)?)?, self.scalar(operands.word(2)?)?);
                (0..)
                    .zip(operand(0)?.scalars.iter())
                    .map(|(at, &old)| emit.select(emit.op_int(Ir::Eq, index, at), new, old))
                    .collect()
            }
            _ => return Ok(None),
        }))
    }

    fn concatenate(&self, parts: &[u32], count: usize) -> Result<Vec<Value>> {
        let mut scalars = Vec::with_capacity(count);
        for &part in parts {
            scalars.extend_from_slice(&self.data(part)?.scalars);
            if scalars.len() > count {
                return Err(invalid("a composite has too many parts"));
            }
        }
        Ok(scalars)
    }
}
