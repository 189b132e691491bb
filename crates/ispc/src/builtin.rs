//! Operations that are spelled as calls but are no functions. The library is written over them.

use std::rc::Rc;

use abreast_ir::{self as ir, AtomicOp, Op};

use crate::types::{Kind, Scalar, Type};

#[derive(Clone, Debug)]
pub enum Builtin {
    /// `__builtin_NAME`, for a row of the table of operations.
    Row(Op),
    /// On the object that the first argument points to: once for the gang if every argument is uniform.
    Atomic(AtomicOp),
    StreamLoad,
    StreamStore,
    /// Its argument, which as the condition of an `if` is seldom true.
    Rare,
    /// With the message to print on failure.
    Assert(Rc<[u8]>),
    /// With its full name.
    Intrinsic(Rc<str>),
}

impl Builtin {
    pub const MASK: Builtin = Builtin::Row(Op::Active);

    /// The builtin `__builtin_NAME`.
    pub fn named(name: &str) -> Option<Builtin> {
        Some(Builtin::Atomic(match name {
            "stream_load" => return Some(Builtin::StreamLoad),
            "stream_store" => return Some(Builtin::StreamStore),
            "rare" => return Some(Builtin::Rare),
            "atomic_add" => AtomicOp::Add,
            "atomic_sub" => AtomicOp::Sub,
            "atomic_and" => AtomicOp::And,
            "atomic_or" => AtomicOp::Or,
            "atomic_xor" => AtomicOp::Xor,
            "atomic_smin" => AtomicOp::SMin,
            "atomic_smax" => AtomicOp::SMax,
            "atomic_umin" => AtomicOp::UMin,
            "atomic_umax" => AtomicOp::UMax,
            "atomic_fadd" => AtomicOp::FAdd,
            "atomic_fsub" => AtomicOp::FSub,
            "atomic_fmin" => AtomicOp::FMin,
            "atomic_fmax" => AtomicOp::FMax,
            "atomic_swap" => AtomicOp::Exchange,
            "atomic_compare_exchange" => AtomicOp::CompareExchange,
            _ => {
                return Op::from_name(name)
                    .filter(|op| !op.is_on_matrices() && !op.is_guard() && ![Op::Barrier, Op::CheckIndex].contains(op))
                    .map(Builtin::Row);
            }
        }))
    }
}

impl Scalar {
    pub(crate) fn ir(self) -> ir::Scalar {
        match self {
            Scalar::Bool => ir::Scalar::Bool,
            Scalar::Int8 | Scalar::Uint8 => ir::Scalar::I8,
            Scalar::Int16 | Scalar::Uint16 => ir::Scalar::I16,
            Scalar::Int32 | Scalar::Uint32 => ir::Scalar::I32,
            Scalar::Int64 | Scalar::Uint64 => ir::Scalar::I64,
            Scalar::Float16 => ir::Scalar::F16,
            Scalar::Float => ir::Scalar::F32,
            Scalar::Double => ir::Scalar::F64,
        }
    }

    /// Integers are taken to be signed. None for a pointer.
    pub(crate) fn from_ir(scalar: ir::Scalar) -> Option<Scalar> {
        Some(match scalar {
            ir::Scalar::Bool => Scalar::Bool,
            ir::Scalar::F16 => Scalar::Float16,
            ir::Scalar::F32 => Scalar::Float,
            ir::Scalar::F64 => Scalar::Double,
            ir::Scalar::Ptr => return None,
            integer => Scalar::integer(integer.bits() / 8, true),
        })
    }
}

impl Type {
    /// The IR's type for this one, if one value holds it.
    pub fn ir(&self) -> Option<ir::Scalar> {
        match self.kind {
            Kind::Pointer(_) | Kind::Reference(_) => Some(ir::Scalar::Ptr),
            _ => self.scalar().map(Scalar::ir),
        }
    }
}
