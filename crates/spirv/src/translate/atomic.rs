//! Atomics and barriers.

use abreast_ir::{AtomicOp, Op as Ir, Scalar, Value};
use spirv::{ExecutionModel, MemorySemantics, Op, Scope};

use super::place::{Place, Pointer};
use super::{Operation, Translator};
use crate::binary::Operands;
use crate::{Result, invalid, unsupported};

impl Translator<'_> {
    pub(super) fn atomic(&mut self, Operation { op, ty, operands }: Operation) -> Result<Value> {
        let (pointer, scalar) = (operands.word(0)?, ty.component()?);
        let operand = |position| self.scalar(operands.word(position)?);
        let (atomic, values) = match op {
            Op::AtomicLoad => (AtomicOp::Load, vec![self.emit.constant(scalar, 0)]),
            Op::AtomicIIncrement => (AtomicOp::Add, vec![self.emit.constant(scalar, 1)]),
            Op::AtomicIDecrement => (AtomicOp::Sub, vec![self.emit.constant(scalar, 1)]),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (AtomicOp::CompareExchange, vec![operand(5)?, operand(4)?])
            }
            _ => (combining(op, scalar).ok_or_else(|| invalid("an atomic has the wrong type"))?, vec![operand(3)?]),
        };
        self.atomic_access(pointer, atomic, &values)
    }

    pub(super) fn atomic_store(&self, operands: Operands) -> Result<()> {
        self.atomic_access(operands.word(0)?, AtomicOp::Store, &[self.scalar(operands.word(3)?)?]).map(drop)
    }

    fn atomic_access(&self, pointer: u32, op: AtomicOp, values: &[Value]) -> Result<Value> {
        let pointer = self.pointer(pointer)?;
        values.iter().try_for_each(|&value| self.check_fit(&pointer.ty, &[value]))?;
        let scalar = self.emit.scalar(values[0]);
        if !self.is_writable(&pointer)? || !self.is_shared_between_lanes(&pointer) || scalar == Scalar::Bool {
            return Err(invalid("an atomic must be a number in a buffer, an image or shared memory"));
        }
        Ok(self.access(&pointer, &[scalar], |derefs| vec![self.emit.build().atomic(op, true, derefs[0], values)])?[0])
    }

    fn is_shared_between_lanes(&self, pointer: &Pointer) -> bool {
        !matches!(pointer.place, Place::Variable(deref) if self.emit.build().deref_of(deref).ty.is_per_lane())
    }

    /// One thread runs a workgroup, so only what other workgroups may see needs a fence.
    pub(super) fn barrier(&mut self, op: Op, operands: Operands) -> Result<()> {
        let scope = |id| Scope::from_u32(self.constant(id)? as u32).ok_or_else(|| invalid("unknown scope"));
        let [memory, semantics] = operands.skip(usize::from(op == Op::ControlBarrier)).first()?;
        let semantics = MemorySemantics::from_bits_retain(self.constant(semantics)? as u32);
        if self.index.has_coherent_memory
            && semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY)
            && matches!(scope(memory)?, Scope::CrossDevice | Scope::Device | Scope::QueueFamily)
        {
            self.emit.build().effect(Ir::Fence, &[]);
        }
        match (op, scope(operands.word(0)?)?) {
            (Op::MemoryBarrier, _) | (_, Scope::Invocation) => {}
            (_, Scope::Subgroup) => {
                self.unit().sees_subgroups = true;
                self.emit.build().effect(Ir::GangFence, &[])
            }
            (_, Scope::Workgroup) if self.input.entry.model == ExecutionModel::GLCompute => {
                self.emit.build().effect(Ir::Barrier, &[])
            }
            (_, scope) => return Err(unsupported(format!("here, a barrier of the scope `{scope:?}`"))),
        }
        Ok(())
    }
}

fn combining(op: Op, scalar: Scalar) -> Option<AtomicOp> {
    Some(match (op, scalar.is_float()) {
        (Op::AtomicExchange, _) => AtomicOp::Exchange,
        (Op::AtomicIAdd, false) => AtomicOp::Add,
        (Op::AtomicISub, false) => AtomicOp::Sub,
        (Op::AtomicSMin, false) => AtomicOp::SMin,
        (Op::AtomicUMin, false) => AtomicOp::UMin,
        (Op::AtomicSMax, false) => AtomicOp::SMax,
        (Op::AtomicUMax, false) => AtomicOp::UMax,
        (Op::AtomicAnd, false) => AtomicOp::And,
        (Op::AtomicOr, false) => AtomicOp::Or,
        (Op::AtomicXor, false) => AtomicOp::Xor,
        (Op::AtomicFAddEXT, true) => AtomicOp::FAdd,
        (Op::AtomicFMinEXT, true) => AtomicOp::FMin,
        (Op::AtomicFMaxEXT, true) => AtomicOp::FMax,
        _ => return None,
    })
}
