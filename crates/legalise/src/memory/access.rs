//! One view of all the instructions by which each active lane loads or stores an element.

use abreast_analysis::without_constant;
use abreast_ir::{Access, Function, Inst, InstKind, Op, Scalar, Type, Value};

use crate::emit::Emitter;

/// Where each lane's element lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    Contiguous(Access),
    /// This many bytes after that of the lane before.
    Stride(i64),
    /// At these offsets, with this scale.
    Offsets(Value, u32),
}

#[derive(Clone, Copy)]
pub struct LaneAccess {
    /// No constant is added to it: that is in `offset`.
    pub base: Value,
    pub offset: i64,
    pub spread: Spread,
    pub mask: Value,
    pub ty: Type,
    /// `None` for a load.
    pub stored: Option<Value>,
}

impl LaneAccess {
    /// `None` for any other instruction, and for a contiguous access with no mask.
    pub fn of(emit: &Emitter, inst: Inst) -> Option<LaneAccess> {
        LaneAccess::in_function(emit.function, inst)
    }

    pub fn in_function(function: &Function, inst: Inst) -> Option<LaneAccess> {
        use InstKind::{Gather, Load, Scatter, Store, StridedLoad, StridedStore};
        let data = &function[inst];
        let (offset, mut spread, stored) = match (&data.kind, &data.args[..]) {
            (&Load(access), &[_, _]) => (0, Spread::Contiguous(access), None),
            (&Store(access), &[_, value, _]) => (0, Spread::Contiguous(access), Some(value)),
            (&StridedLoad { offset, stride }, _) => (offset, Spread::Stride(stride), None),
            (&StridedStore { offset, stride }, &[_, value, _]) => (offset, Spread::Stride(stride), Some(value)),
            (&Gather { scale }, &[_, offsets, _]) => (0, Spread::Offsets(offsets, scale), None),
            (&Scatter { scale }, &[_, offsets, value, _]) => (0, Spread::Offsets(offsets, scale), Some(value)),
            _ => return None,
        };
        let (base, mut added) = without_constant(function, Op::PtrAdd, data.args[0]);
        if is_absolute(function, data.args[0], spread)
            && let Spread::Offsets(addresses, _) = &mut spread
        {
            (*addresses, added) = without_constant(function, Op::Add, *addresses);
        }
        let ty = function.ty(stored.unwrap_or_else(|| data.results[0]));
        Some(LaneAccess { base, offset: offset.wrapping_add(added), spread, mask: *data.args.last()?, ty, stored })
    }

    /// Whether the base is null, so that the offsets are whole addresses.
    pub fn is_absolute(&self, function: &Function) -> bool {
        is_absolute(function, self.base, self.spread)
    }

    /// `base + offset`.
    pub fn start(&self, emit: &mut Emitter) -> Value {
        emit.add_bytes(self.base, self.offset)
    }

    /// Builds the instruction, and gives what a load loads.
    pub fn emit(&self, emit: &mut Emitter) -> Option<Value> {
        let (offset, is_store) = (self.offset, self.stored.is_some());
        let mut args = match self.spread {
            Spread::Stride(_) => vec![self.base],
            Spread::Offsets(addresses, _) if self.is_absolute(emit.function) => {
                vec![self.base, emit.op_int(Op::Add, addresses, offset)]
            }
            Spread::Offsets(offsets, _) => vec![self.start(emit), offsets],
            Spread::Contiguous(_) => vec![self.start(emit)],
        };
        let kind = match self.spread {
            Spread::Contiguous(access) if is_store => InstKind::Store(access),
            Spread::Contiguous(access) => InstKind::Load(access),
            Spread::Stride(stride) if is_store => InstKind::StridedStore { offset, stride },
            Spread::Stride(stride) => InstKind::StridedLoad { offset, stride },
            Spread::Offsets(_, scale) if is_store => InstKind::Scatter { scale },
            Spread::Offsets(_, scale) => InstKind::Gather { scale },
        };
        args.extend(self.stored);
        if !matches!(self.spread, Spread::Contiguous(_)) || !emit.is_all_on(self.mask) {
            args.push(self.mask);
        }
        let inst = emit.inst(kind, &args, (!is_store).then_some(self.ty).as_slice());
        emit.function[inst].results.first().copied()
    }

    /// Builds a load.
    pub fn load(&self, emit: &mut Emitter) -> Value {
        self.emit(emit).expect("a load has a result")
    }

    /// The same access by `count` of its lanes.
    pub fn slice(&self, emit: &mut Emitter, start: u32, count: u32) -> LaneAccess {
        let (stride, spread) = match self.spread {
            Spread::Contiguous(access) => {
                (emit.bytes_of(self.ty.scalar).into(), Spread::Contiguous(Access { align: 1, ..access }))
            }
            Spread::Stride(stride) => (stride, self.spread),
            Spread::Offsets(offsets, scale) => (0, Spread::Offsets(emit.slice(offsets, start, count), scale)),
        };
        LaneAccess {
            base: self.base,
            offset: self.offset.wrapping_add(stride.wrapping_mul(start.into())),
            spread,
            mask: emit.slice(self.mask, start, count),
            ty: self.ty.with_lanes(count),
            stored: self.stored.map(|value| emit.slice(value, start, count)),
        }
    }

    /// The offsets and the scale of a gather or a scatter.
    pub fn offsets(&self, emit: &mut Emitter) -> (Value, u32) {
        match self.with_offsets(emit).spread {
            Spread::Offsets(offsets, scale) => (offsets, scale),
            _ => unreachable!("a contiguous access has one address"),
        }
    }

    /// A strided access as a gather or a scatter.
    pub fn with_offsets(&self, emit: &mut Emitter) -> LaneAccess {
        let Spread::Stride(stride) = self.spread else { return *self };
        let is_near = stride.checked_mul(self.ty.lanes.into()).is_some_and(|span| i32::try_from(span).is_ok());
        let ty = self.ty.with_scalar(if is_near { Scalar::I32 } else { Scalar::I64 });
        let offsets = emit.constant(ty, |lane| stride.wrapping_mul(lane.into()));
        LaneAccess { spread: Spread::Offsets(offsets, 1), ..*self }
    }
}

fn is_absolute(function: &Function, base: Value, spread: Spread) -> bool {
    function.is_constant(base) && matches!(spread, Spread::Offsets(it, 1) if function.ty(it).scalar == Scalar::I64)
}

/// The value and the mask, if an instruction is a packed store.
pub fn packed(function: &Function, inst: Inst) -> Option<[Value; 2]> {
    let (InstKind::Op(Op::CompressStore, _), &[_, value, mask]) = (&function[inst].kind, &function[inst].args[..])
    else {
        return None;
    };
    Some([value, mask])
}
