//! Variables, accesses, and the rows that have effects.

use abreast_base::Diagnostic;
use abreast_ir::{self as ir, Access, AtomicOp, Deref, InstData, Local, Op, Scalar, Step};
use inkwell::attributes::AttributeLoc;
use inkwell::values::{BasicValue, CallSiteValue, InstructionOpcode as Opcode, InstructionValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};

use super::body::Body;
use crate::builder::{Builder, Type, Value, int, lanes, result, shaped_like};
use crate::{OptLevel, internal_error};

/// Smaller variables are not worth sharing stack space for, and most end up in registers.
const LEAST_BYTES_WITH_LIFETIME: u64 = 128;

fn order(access: Option<InstructionValue>, ordering: AtomicOrdering) {
    access.expect("an access is an instruction").set_atomic_ordering(ordering).expect("it suits the access");
}

impl<'c> Body<'_, '_, 'c> {
    pub fn variable(&mut self, deref: &Deref, data: &InstData) -> Result<Value<'c>, Diagnostic> {
        match &deref.step {
            Step::Global(global) => Ok(self.translator.global(*global)?.as_pointer_value().into()),
            Step::Local(local) => Ok(self.local(local, deref.ty.size(self.translator.unit.module.layout()))),
            step => Err(internal_error(data.span, format!("the deref {step:?} reached code generation"))),
        }
    }

    fn local(&mut self, local: &Local, bytes: u64) -> Value<'c> {
        let slot = self.frame_slot(bytes, local.align.max(1));
        if bytes >= LEAST_BYTES_WITH_LIFETIME && self.translator.options.opt_level != OptLevel::None {
            self.builder.call_intrinsic("llvm.lifetime.start", &[slot.get_type()], &[slot]);
            self.live_locals.push(slot);
        }
        if let (Some(debug), Some(variable)) = (&mut self.translator.debug, &local.debug) {
            debug.describe_local(slot, variable);
        }
        slot
    }

    pub fn frame_slot(&self, bytes: u64, align: u32) -> Value<'c> {
        let at_start = Builder::new(self.builder.context, self.builder.module);
        at_start.inner.position_before(&self.frame_end);
        at_start.alloca(at_start.bytes_type(bytes), align)
    }

    /// `base + index * stride`.
    pub fn address(&self, base: Value<'c>, index: Value<'c>, stride: u32) -> Value<'c> {
        let builder = self.builder;
        if base != base.get_type().const_zero() {
            return builder.offset(base, index, stride.into());
        }
        // LLVM assumes that nothing can be reached from a null pointer.
        let index = builder.resize(Opcode::SExt, index, 64);
        let bytes = builder.binary(Opcode::Mul, index, int(index.get_type(), stride.into()));
        builder.cast(Opcode::IntToPtr, bytes, shaped_like(builder.pointer_type(), index.get_type()))
    }

    pub fn load(&self, access: Access, arguments: &[Value<'c>], ty: ir::Type) -> Value<'c> {
        let (builder, stored, align) = (self.builder, self.stored_type(ty), self.alignment(access, ty));
        let plain = || {
            let value = builder.load(stored, arguments[0], align);
            // Only vectors have such loads, and LLVM crashes on one that it narrows to a lane of one or two bytes.
            let can_stream = ty.is_vector() && ty.scalar.bits() >= 32;
            self.mark_streaming(value.as_instruction_value().filter(|_| can_stream), access);
            value
        };
        let loaded = match self.partial_mask(arguments.get(1)) {
            None => plain(),
            Some(mask) if ty.is_vector() => self.masked_read("llvm.masked.load", arguments[0], mask, stored, align),
            Some(condition) => builder.when(condition, plain, stored.const_zero()),
        };
        self.as_loaded(loaded, ty)
    }

    pub fn store(&self, access: Access, arguments: &[Value<'c>], ty: ir::Type) {
        let (builder, value, align) = (self.builder, self.as_stored(arguments[1], ty), self.alignment(access, ty));
        let plain = || self.mark_streaming(Some(builder.store(arguments[0], value, align)), access);
        match self.partial_mask(arguments.get(2)) {
            None => plain(),
            Some(mask) if ty.is_vector() => self.masked_write("llvm.masked.store", arguments[0], mask, value, align),
            Some(condition) => builder.only_if(condition, plain),
        }
    }

    pub fn gather(&self, scale: u32, arguments: &[Value<'c>], ty: ir::Type) -> Value<'c> {
        let (addresses, align) =
            (self.address(arguments[0], arguments[1], scale), self.alignment(Access::default(), ty));
        self.as_loaded(self.masked_read("llvm.masked.gather", addresses, arguments[2], self.stored_type(ty), align), ty)
    }

    pub fn scatter(&self, scale: u32, arguments: &[Value<'c>], ty: ir::Type) {
        let (addresses, align) =
            (self.address(arguments[0], arguments[1], scale), self.alignment(Access::default(), ty));
        self.masked_write("llvm.masked.scatter", addresses, arguments[3], self.as_stored(arguments[2], ty), align);
    }

    pub fn atomic(&self, op: AtomicOp, arguments: &[Value<'c>], ty: ir::Type) -> Value<'c> {
        let builder = self.builder;
        let operand = |index: usize| self.as_stored(arguments[index], ty);
        let llvm_op = match op {
            AtomicOp::Add => AtomicRMWBinOp::Add,
            AtomicOp::Sub => AtomicRMWBinOp::Sub,
            AtomicOp::And => AtomicRMWBinOp::And,
            AtomicOp::Or => AtomicRMWBinOp::Or,
            AtomicOp::Xor => AtomicRMWBinOp::Xor,
            AtomicOp::SMin => AtomicRMWBinOp::Min,
            AtomicOp::SMax => AtomicRMWBinOp::Max,
            AtomicOp::UMin => AtomicRMWBinOp::UMin,
            AtomicOp::UMax => AtomicRMWBinOp::UMax,
            AtomicOp::FAdd => AtomicRMWBinOp::FAdd,
            AtomicOp::FSub => AtomicRMWBinOp::FSub,
            AtomicOp::FMin => AtomicRMWBinOp::FMin,
            AtomicOp::FMax => AtomicRMWBinOp::FMax,
            AtomicOp::Exchange => AtomicRMWBinOp::Xchg,
            AtomicOp::Load => {
                let loaded = builder.load(self.stored_type(ty), arguments[0], self.alignment(Access::default(), ty));
                order(loaded.as_instruction_value(), AtomicOrdering::Acquire);
                return self.as_loaded(loaded, ty);
            }
            AtomicOp::Store => {
                order(
                    Some(builder.store(arguments[0], operand(1), self.alignment(Access::default(), ty))),
                    AtomicOrdering::Release,
                );
                return arguments[1];
            }
            AtomicOp::CompareExchange => {
                let stored = self.stored_type(ty);
                let bits = if ty.scalar.is_float() { builder.int_type(ty.scalar.bits()) } else { stored };
                let [expected, new] = [1, 2].map(|index| builder.bitcast(operand(index), bits));
                return self
                    .as_loaded(builder.bitcast(builder.compare_exchange(arguments[0], expected, new), stored), ty);
            }
        };
        self.as_loaded(builder.atomic(llvm_op, arguments[0], operand(1)), ty)
    }

    pub fn effect(&self, op: Op, arguments: &[Value<'c>], data: &InstData) -> Result<Option<Value<'c>>, Diagnostic> {
        let builder = self.builder;
        let size = |value| builder.resize(Opcode::ZExt, value, self.translator.unit.target.pointer_bits());
        let pointer = builder.pointer_type();
        match (op, arguments) {
            (Op::CopyBytes, &[to, from, count]) => builder.copy("llvm.memcpy", to, from, size(count)),
            (Op::MoveBytes, &[to, from, count]) => builder.copy("llvm.memmove", to, from, size(count)),
            (Op::FillBytes, &[to, byte, count]) => {
                let count = size(count);
                builder.call_intrinsic(
                    "llvm.memset",
                    &[pointer, count.get_type()],
                    &[to, byte, count, builder.bool(false)],
                );
            }
            (Op::Prefetch | Op::PrefetchForWrite, &[address, _]) => {
                let locality = self.function.as_bits(data.args[1]).map_or(3, |locality| locality.min(3) as u32);
                let [writes, locality, is_data] =
                    [u32::from(op != Op::Prefetch), locality, 1].map(|it| builder.i32(it));
                builder.call_intrinsic("llvm.prefetch", &[pointer], &[address, writes, locality, is_data]);
            }
            (Op::StackAlloc, &[count]) => return Ok(Some(builder.alloca_bytes(size(count), 64))),
            (Op::Clock, _) => return Ok(Some(result(builder.call_intrinsic("llvm.readcyclecounter", &[], &[])))),
            (Op::Fence | Op::CompilerFence, _) => builder.fence(op == Op::CompilerFence),
            (Op::Assume, _) => {
                builder.call_intrinsic("llvm.assume", &[], arguments);
            }
            (Op::Abort, _) => {
                let call = builder.call_library("abort", builder.function_type(&[], None), &[]);
                call.add_attribute(AttributeLoc::Function, builder.flag("noreturn"));
            }
            _ => return Err(internal_error(data.span, format!("`{}` reached code generation", op.name()))),
        }
        Ok(None)
    }

    /// The mask of an access, unless there is none or it is all on.
    fn partial_mask(&self, mask: Option<&Value<'c>>) -> Option<Value<'c>> {
        mask.copied().filter(|&mask| mask != int(mask.get_type(), -1))
    }

    fn masked_read(&self, name: &str, address: Value<'c>, mask: Value<'c>, ty: Type<'c>, align: u32) -> Value<'c> {
        let call = self.builder.call_intrinsic(name, &[ty, address.get_type()], &[address, mask, ty.const_zero()]);
        self.align_argument(call, 0, align);
        // `optimise` says why, and removes it.
        self.builder.freeze(result(call))
    }

    fn masked_write(&self, name: &str, address: Value<'c>, mask: Value<'c>, value: Value<'c>, align: u32) {
        debug_assert_eq!(lanes(mask.get_type()), lanes(value.get_type()));
        let call = self.builder.call_intrinsic(name, &[value.get_type(), address.get_type()], &[value, address, mask]);
        self.align_argument(call, 1, align);
    }

    fn align_argument(&self, call: CallSiteValue<'c>, index: u32, align: u32) {
        call.add_attribute(AttributeLoc::Param(index), self.builder.attribute("align", align.into()));
    }

    fn mark_streaming(&self, instruction: Option<InstructionValue<'c>>, access: Access) {
        if let Some(instruction) = instruction.filter(|_| access.streaming) {
            self.builder.annotate(instruction, "nontemporal", &[self.builder.i32(1).into()]);
        }
    }

    fn alignment(&self, access: Access, ty: ir::Type) -> u32 {
        if access.align == 0 { self.translator.unit.module.layout().bytes(ty.scalar) as u32 } else { access.align }
    }

    fn stored_type(&self, ty: ir::Type) -> Type<'c> {
        self.builder.value_type(if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty })
    }

    fn as_stored(&self, value: Value<'c>, ty: ir::Type) -> Value<'c> {
        if ty.scalar == Scalar::Bool { self.builder.resize(Opcode::ZExt, value, 8) } else { value }
    }

    fn as_loaded(&self, stored: Value<'c>, ty: ir::Type) -> Value<'c> {
        if ty.scalar == Scalar::Bool { self.builder.is_nonzero(stored) } else { stored }
    }
}
