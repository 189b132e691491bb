//! What becomes of each operation and type on each target. The first line that fits decides.
//!
//! A target that no line names gets the expansions, which are right everywhere.

use abreast_ir::Scalar::{F16, F32, F64, I64};
use abreast_ir::{Op, Value};
use abreast_target::Feature::{Avx512, Fma as FusedMultiply, HalfArithmetic, Neon, Round, Sse2, Sse41, Vnni};

use crate::arithmetic::{divide, dot, float, half, high_product, long, scaled};
use crate::emit::{Emitter, Operation};
use crate::facts::prefix_length;
use crate::lanes::{compress, reduce, shuffle};
use crate::system;

/// Builds what stands for the operation's result.
pub type Rule = fn(&mut Emitter, &Operation) -> Value;

pub enum Action {
    /// LLVM's own translation is the best there is.
    Legal,
    /// The same, and LLVM makes a scalar instruction for each lane.
    ByLane,
    /// A sequence of this target's instructions.
    Custom(Rule),
    /// Simpler operations, on any target.
    Expand(Rule),
}

pub fn action(emit: &mut Emitter, operation: &Operation) -> Action {
    use Action::{ByLane, Custom, Expand, Legal};
    use Op::*;
    let target = emit.context.target;
    let has = |feature| target.has(feature);
    let ty = operation.args.first().map_or(operation.result, |&first| emit.ty(first));
    let (from, to) = (ty.scalar, operation.result.scalar);
    let lacks_long_conversions = has(Sse41) && !has(Avx512) && ty.lanes >= 4;
    match (operation.op, from) {
        (Shuffle | Shuffle2, _) => Custom(shuffle::lower),
        (Compress | Op::Expand, _) if has(Avx512) => Custom(compress::by_instruction),
        (Compress | Op::Expand, _) => Expand(compress::by_table),
        (Any | All, _) if prefix_length(emit.function, operation.args[0]).is_some() => Expand(reduce::of_prefix),
        (ReduceFAdd | ReduceFMul | ReduceFMin | ReduceFMax, _) => Expand(reduce::by_halves),

        (SDiv | UDiv | SRem | URem, _) if divide::suits_floats(emit, operation) => Expand(divide::through_floats),
        (FDiv, F32) if (has(FusedMultiply) || has(Neon)) && scaled::reciprocal(emit, operation).is_some() => {
            Expand(scaled::by_products)
        }
        (UMulHigh, _) if from.bits() >= 16 && has(Sse2) && ty.lanes >= 4 => Custom(high_product::unsigned),
        (Dot4, _) if has(Vnni) && ty.is_vector() => Custom(dot::by_vnni),
        (Dot4 | SDot4 | UDot4, _) => Expand(dot::bytes_as_halves),
        (Dot2, _) if has(Sse2) && ty.is_vector() => Custom(dot::by_pmaddwd),
        (Dot2, _) => Expand(dot::halves_as_words),

        (Ldexp | RcpEstimate | RsqrtEstimate | RoundToInt, F16) => Expand(half::promote),
        (FNeg | FAbs | CopySign, F16) if !has(HalfArithmetic) => Expand(half::on_sign_bit),
        (FMin | FMax, F16) if !has(HalfArithmetic) => Expand(float::by_comparison),
        (
            FAdd | FSub | FMul | FDiv | Fma | MulAdd | Sqrt | Floor | Ceil | FTrunc | RoundEven | FEq | FNe | FLt | FLe
            | FToS | FToU,
            F16,
        ) if !has(HalfArithmetic) => Expand(half::promote),
        (SToF | UToF, _) if to == F16 && !has(HalfArithmetic) => Expand(half::promote),

        (FToS | FToU, F32 | F64) if lacks_long_conversions && to == I64 => Custom(long::from_float),
        (SToF, I64) if lacks_long_conversions && to == F64 => Custom(long::to_double),
        (RcpEstimate | RsqrtEstimate, F32 | F64) if has(Avx512) => Custom(float::estimate_avx512),
        (RcpEstimate | RsqrtEstimate, F32) if has(Sse2) => Custom(float::estimate_sse),
        (RcpEstimate | RsqrtEstimate, F32 | F64) if has(Neon) => Custom(float::estimate_neon),
        (RcpEstimate | RsqrtEstimate, _) => Expand(float::by_division),
        (Ldexp, _) if has(Avx512) => Custom(float::ldexp_avx512),
        (Ldexp, _) => Expand(float::ldexp),
        (RoundToInt, F32) if has(Sse2) => Custom(float::round_to_int_sse),
        (RoundToInt, _) => Expand(float::round_to_int),
        (Floor | Ceil | FTrunc | RoundEven, _) if !has(Round) => Expand(float::round),

        (SDiv | UDiv | SRem | URem, I64) if ty.is_vector() => ByLane,
        (SToF | UToF, I64) if ty.is_vector() && to == F32 && !has(Avx512) && !has(Neon) => ByLane,

        (Restrict, _) => Expand(|_, operation| operation.args[0]),
        (HardwareRandom, _) => Custom(system::hardware_random),
        _ => Legal,
    }
}
