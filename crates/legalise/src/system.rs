//! Operations on the processor's own state.

use abreast_ir::{Op, Scalar, Type, Value};
use abreast_target::Feature;

use crate::emit::{Emitter, Operation};

/// In MXCSR: flush to zero, and denormals are zero.
const X86_FLUSH_BITS: i64 = 1 << 15 | 1 << 6;
/// In FPCR: flush to zero.
const ARM_FLUSH_BIT: i64 = 1 << 24;

pub fn hardware_random(emit: &mut Emitter, _: &Operation) -> Value {
    let failure = emit.int(Type::I64, -1);
    if !emit.has(Feature::Rdrand) {
        return failure;
    }
    let results = emit.impure_intrinsic("x86.rdrand.32", &[], &[Type::I32, Type::I32]);
    let bits = emit.convert(Op::ZExt, results[0], Scalar::I64);
    let is_ready = emit.op_int(Op::Ne, results[1], 0);
    emit.select(is_ready, bits, failure)
}

pub fn flush_subnormals(emit: &mut Emitter) {
    if emit.has(Feature::Neon) {
        let control = emit.impure_intrinsic("aarch64.get.fpcr", &[], &[Type::I64])[0];
        let control = emit.op_int(Op::Or, control, ARM_FLUSH_BIT);
        emit.impure_intrinsic("aarch64.set.fpcr", &[control], &[]);
    } else if emit.has(Feature::Sse2) {
        let slot = emit.scratch(4);
        emit.impure_intrinsic("x86.sse.stmxcsr", &[slot], &[]);
        let control = emit.load_at(slot, 0, Type::I32);
        let control = emit.op_int(Op::Or, control, X86_FLUSH_BITS);
        emit.store_at(slot, 0, control);
        emit.impure_intrinsic("x86.sse.ldmxcsr", &[slot], &[]);
    }
}
