//! The rows.

use super::Meaning::{Approximate, Effect, Gang as Across, Lane, Mask};
use super::Slot::{Gang, GangT, Is, T, To};
use super::{Row, ShapeRule};
use crate::Scalar::{self, Bool, F16, F32, F64, I8, I16, I32, I64, Ptr};

const INTS: &[Scalar] = &[I8, I16, I32, I64];
const FLOATS: &[Scalar] = &[F16, F32, F64];
const LOGIC: &[Scalar] = &[Bool, I8, I16, I32, I64];
const NUMBERS: &[Scalar] = &[I8, I16, I32, I64, F16, F32, F64];
const EQUATABLE: &[Scalar] = &[Bool, I8, I16, I32, I64, Ptr];
const UNSIGNED: &[Scalar] = &[I8, I16, I32, I64, Ptr];
const ANY: &[Scalar] = &Scalar::ALL;
/// For rows with no `T`.
const FIXED: &[Scalar] = &[Bool];

const PLAIN: Row = Row {
    name: "",
    summary: "",
    family: FIXED,
    operands: &[],
    result: None,
    meaning: Effect,
    shape: ShapeRule::Pointwise,
    commutes: false,
    may_trap: false,
};

macro_rules! table {
    ($(
        #[doc = $summary:literal]
        $op:ident $name:literal $family:ident ($($operand:expr),*) $(-> $result:expr)?
        $(, $property:ident: $setting:expr)* => $meaning:expr;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Op { $(#[doc = $summary] $op,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];

            pub fn row(self) -> &'static Row {
                use ShapeRule::*;
                static ROWS: &[Row] = &[$(Row {
                    name: $name,
                    summary: $summary,
                    family: $family,
                    operands: &[$($operand),*],
                    $(result: Some($result),)?
                    $($property: $setting,)*
                    meaning: $meaning,
                    ..PLAIN
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}

table! {
    /// The sum, wrapping.
    Add "add" INTS (T, T) -> T, shape: Sum, commutes: true => Lane(|x| Some(x.u(0).wrapping_add(x.u(1))));
    /// The difference, wrapping.
    Sub "sub" INTS (T, T) -> T, shape: Difference => Lane(|x| Some(x.u(0).wrapping_sub(x.u(1))));
    /// The low half of the product.
    Mul "mul" INTS (T, T) -> T, shape: Product, commutes: true => Lane(|x| Some(x.u(0).wrapping_mul(x.u(1))));
    /// The high half of the signed product.
    SMulHigh "smul_high" INTS (T, T) -> T, commutes: true
        => Lane(|x| Some(((x.s(0) as i128 * x.s(1) as i128) >> x.size()) as u64));
    /// The high half of the unsigned product.
    UMulHigh "umul_high" INTS (T, T) -> T, commutes: true
        => Lane(|x| Some(((x.u(0) as u128 * x.u(1) as u128) >> x.size()) as u64));
    /// The signed quotient, rounded toward zero.
    SDiv "sdiv" INTS (T, T) -> T, may_trap: true => Lane(|x| x.divisor().map(|by| (x.s(0) / by) as u64));
    /// The unsigned quotient.
    UDiv "udiv" INTS (T, T) -> T, may_trap: true => Lane(|x| x.u(0).checked_div(x.u(1)));
    /// The remainder of `sdiv`.
    SRem "srem" INTS (T, T) -> T, may_trap: true => Lane(|x| x.divisor().map(|by| (x.s(0) % by) as u64));
    /// The remainder of `udiv`.
    URem "urem" INTS (T, T) -> T, may_trap: true => Lane(|x| x.u(0).checked_rem(x.u(1)));
    /// The magnitude; the least integer is its own.
    Abs "abs" INTS (T) -> T => Lane(|x| Some(x.s(0).unsigned_abs()));
    /// The lesser, signed.
    SMin "smin" INTS (T, T) -> T, commutes: true => Lane(|x| Some(x.s(0).min(x.s(1)) as u64));
    /// The greater, signed.
    SMax "smax" INTS (T, T) -> T, commutes: true => Lane(|x| Some(x.s(0).max(x.s(1)) as u64));
    /// The lesser, unsigned.
    UMin "umin" INTS (T, T) -> T, commutes: true => Lane(|x| Some(x.u(0).min(x.u(1))));
    /// The greater, unsigned.
    UMax "umax" INTS (T, T) -> T, commutes: true => Lane(|x| Some(x.u(0).max(x.u(1))));
    /// The signed sum, saturating.
    SAddSat "sadd_sat" INTS (T, T) -> T, commutes: true => Lane(|x| x.saturate(x.s(0) as i128 + x.s(1) as i128, true));
    /// The unsigned sum, saturating.
    UAddSat "uadd_sat" INTS (T, T) -> T, commutes: true => Lane(|x| x.saturate(x.u(0) as i128 + x.u(1) as i128, false));
    /// The signed difference, saturating.
    SSubSat "ssub_sat" INTS (T, T) -> T => Lane(|x| x.saturate(x.s(0) as i128 - x.s(1) as i128, true));
    /// The unsigned difference, saturating.
    USubSat "usub_sat" INTS (T, T) -> T => Lane(|x| x.saturate(x.u(0) as i128 - x.u(1) as i128, false));
    /// The third operand plus the products of four unsigned bytes of the first with four signed bytes of the second.
    Dot4 "dot4_u8i8" FIXED (Is(I32), Is(I32), Is(I32)) -> Is(I32) => Lane(|x| Some(x.dot(I8, [false, true]) as u64));
    /// The same with signed bytes in both.
    SDot4 "dot4_i8i8" FIXED (Is(I32), Is(I32), Is(I32)) -> Is(I32) => Lane(|x| Some(x.dot(I8, [true, true]) as u64));
    /// The same with unsigned bytes in both.
    UDot4 "dot4_u8u8" FIXED (Is(I32), Is(I32), Is(I32)) -> Is(I32) => Lane(|x| Some(x.dot(I8, [false, false]) as u64));
    /// The third operand plus the products of two signed halves of the first and the second.
    Dot2 "dot2_i16i16" FIXED (Is(I32), Is(I32), Is(I32)) -> Is(I32) => Lane(|x| Some(x.dot(I16, [true, true]) as u64));

    /// The bits that both have.
    And "and" LOGIC (T, T) -> T, commutes: true => Lane(|x| Some(x.u(0) & x.u(1)));
    /// The bits that either has.
    Or "or" LOGIC (T, T) -> T, commutes: true => Lane(|x| Some(x.u(0) | x.u(1)));
    /// The bits that just one has.
    Xor "xor" LOGIC (T, T) -> T, commutes: true => Lane(|x| Some(x.u(0) ^ x.u(1)));
    /// Every bit flipped.
    Not "not" LOGIC (T) -> T => Lane(|x| Some(!x.u(0)));
    /// Shifted left; unspecified by the type's size or more.
    Shl "shl" INTS (T, T) -> T, shape: ShiftLeft => Lane(|x| x.shift().map(|by| x.u(0) << by));
    /// Shifted right, filling with zeros; unspecified by the type's size or more.
    LShr "lshr" INTS (T, T) -> T => Lane(|x| x.shift().map(|by| x.u(0) >> by));
    /// Shifted right, filling with the sign; unspecified by the type's size or more.
    AShr "ashr" INTS (T, T) -> T => Lane(|x| x.shift().map(|by| (x.s(0) >> by) as u64));
    /// How many bits are set.
    PopCount "popcount" INTS (T) -> T => Lane(|x| Some(x.u(0).count_ones().into()));
    /// How many zeros lead; the type's size for zero.
    LeadingZeros "leading_zeros" INTS (T) -> T => Lane(|x| Some((x.u(0).leading_zeros() + x.size() - 64).into()));
    /// How many zeros trail; the type's size for zero.
    TrailingZeros "trailing_zeros" INTS (T) -> T => Lane(|x| Some(x.u(0).trailing_zeros().min(x.size()).into()));
    /// The bits in reverse order.
    BitReverse "bit_reverse" INTS (T) -> T => Lane(|x| Some(x.u(0).reverse_bits() >> (64 - x.size())));

    /// Equal.
    Eq "eq" EQUATABLE (T, T) -> Is(Bool), commutes: true => Lane(|x| Some((x.u(0) == x.u(1)).into()));
    /// Not equal.
    Ne "ne" EQUATABLE (T, T) -> Is(Bool), commutes: true => Lane(|x| Some((x.u(0) != x.u(1)).into()));
    /// Less, signed.
    SLt "slt" INTS (T, T) -> Is(Bool) => Lane(|x| Some((x.s(0) < x.s(1)).into()));
    /// Less or equal, signed.
    SLe "sle" INTS (T, T) -> Is(Bool) => Lane(|x| Some((x.s(0) <= x.s(1)).into()));
    /// Less, unsigned.
    ULt "ult" UNSIGNED (T, T) -> Is(Bool) => Lane(|x| Some((x.u(0) < x.u(1)).into()));
    /// Less or equal, unsigned.
    ULe "ule" UNSIGNED (T, T) -> Is(Bool) => Lane(|x| Some((x.u(0) <= x.u(1)).into()));
    /// The second operand where the first is true, else the third.
    Select "select" ANY (Is(Bool), T, T) -> T => Lane(|x| Some(if x.u(0) != 0 { x.u(1) } else { x.u(2) }));

    /// The sum.
    FAdd "fadd" FLOATS (T, T) -> T, commutes: true => Lane(|x| x.round(x.f(0) + x.f(1)));
    /// The difference.
    FSub "fsub" FLOATS (T, T) -> T => Lane(|x| x.round(x.f(0) - x.f(1)));
    /// The product.
    FMul "fmul" FLOATS (T, T) -> T, commutes: true => Lane(|x| x.round(x.f(0) * x.f(1)));
    /// The quotient.
    FDiv "fdiv" FLOATS (T, T) -> T => Lane(|x| x.round(x.f(0) / x.f(1)));
    /// `a * b + c`, rounded once.
    Fma "fma" FLOATS (T, T, T) -> T => Lane(|x| x.fused());
    /// `a * b + c`, rounded once where the target has an instruction for that, else twice.
    MulAdd "mul_add" FLOATS (T, T, T) -> T => Approximate(|x| x.fused());
    /// The square root.
    Sqrt "sqrt" FLOATS (T) -> T => Lane(|x| x.round(x.f(0).sqrt()));
    /// `1 / x` to at least 11 bits. Subnormal operands and results may count as zero.
    RcpEstimate "rcp_estimate" FLOATS (T) -> T => Approximate(|x| x.round(x.f(0).recip()));
    /// `1 / sqrt(x)` to at least 11 bits. Subnormal operands may count as zero.
    RsqrtEstimate "rsqrt_estimate" FLOATS (T) -> T => Approximate(|x| x.round(x.f(0).sqrt().recip()));
    /// The sign flipped.
    FNeg "fneg" FLOATS (T) -> T => Lane(|x| Some(x.u(0) ^ x.result.sign_bit()));
    /// The sign cleared.
    FAbs "fabs" FLOATS (T) -> T => Lane(|x| Some(x.u(0) & !x.result.sign_bit()));
    /// The first with the sign of the second.
    CopySign "copysign" FLOATS (T, T) -> T => Lane(|x| Some(x.u(0) ^ ((x.u(0) ^ x.u(1)) & x.result.sign_bit())));
    /// `a < b ? a : b`, so the second if either is NaN.
    FMin "fmin" FLOATS (T, T) -> T => Lane(|x| Some(if x.f(0) < x.f(1) { x.u(0) } else { x.u(1) }));
    /// `a > b ? a : b`, so the second if either is NaN.
    FMax "fmax" FLOATS (T, T) -> T => Lane(|x| Some(if x.f(0) > x.f(1) { x.u(0) } else { x.u(1) }));
    /// Rounded down.
    Floor "floor" FLOATS (T) -> T => Lane(|x| x.round(x.f(0).floor()));
    /// Rounded up.
    Ceil "ceil" FLOATS (T) -> T => Lane(|x| x.round(x.f(0).ceil()));
    /// Rounded toward zero.
    FTrunc "ftrunc" FLOATS (T) -> T => Lane(|x| x.round(x.f(0).trunc()));
    /// Rounded to the nearest, ties to even.
    RoundEven "round_even" FLOATS (T) -> T => Lane(|x| x.round(x.f(0).round_ties_even()));
    /// `x * 2^n`, rounded once.
    Ldexp "ldexp" FLOATS (T, Is(I32)) -> T => Lane(|x| x.round(libm::scalbn(x.f(0), x.s(1) as i32)));
    /// Equal; false for NaN.
    FEq "feq" FLOATS (T, T) -> Is(Bool), commutes: true => Lane(|x| Some((x.f(0) == x.f(1)).into()));
    /// Not equal; true for NaN.
    FNe "fne" FLOATS (T, T) -> Is(Bool), commutes: true => Lane(|x| Some((x.f(0) != x.f(1)).into()));
    /// Less; false for NaN.
    FLt "flt" FLOATS (T, T) -> Is(Bool) => Lane(|x| Some((x.f(0) < x.f(1)).into()));
    /// Less or equal; false for NaN.
    FLe "fle" FLOATS (T, T) -> Is(Bool) => Lane(|x| Some((x.f(0) <= x.f(1)).into()));

    /// A wider integer, filled with the sign.
    SExt "sext" LOGIC (T) -> To(|from, to| to.is_int() && to.bits() > from.bits()) => Lane(|x| Some(x.s(0) as u64));
    /// A wider integer, filled with zeros.
    ZExt "zext" LOGIC (T) -> To(|from, to| to.is_int() && to.bits() > from.bits()) => Lane(|x| Some(x.u(0)));
    /// The low bits.
    Trunc "trunc" INTS (T) -> To(|from, to| to.is_int() && to.bits() < from.bits()), shape: Truncation
        => Lane(|x| Some(x.u(0)));
    /// The nearest value of another float type.
    FConvert "fconvert" FLOATS (T) -> To(|from, to| to.is_float() && to != from) => Lane(|x| x.round(x.f(0)));
    /// The float nearest to a signed integer.
    SToF "s_to_f" INTS (T) -> To(|_, to| to.is_float()) => Lane(|x| x.round_int(x.s(0).into()));
    /// The float nearest to an unsigned integer.
    UToF "u_to_f" INTS (T) -> To(|_, to| to.is_float()) => Lane(|x| x.round_int(x.u(0).into()));
    /// A signed integer, rounded toward zero; unspecified out of range.
    FToS "f_to_s" FLOATS (T) -> To(|_, to| to.is_int()) => Lane(|x| x.whole(x.f(0).trunc(), true));
    /// An unsigned integer, rounded toward zero; unspecified out of range.
    FToU "f_to_u" FLOATS (T) -> To(|_, to| to.is_int()) => Lane(|x| x.whole(x.f(0).trunc(), false));
    /// The nearest signed integer, ties to even; unspecified out of range.
    RoundToInt "round_to_int" FLOATS (T) -> Is(I32) => Lane(|x| x.whole(x.f(0).round_ties_even(), true));
    /// The same bits, between an integer and a float.
    Bitcast "bitcast" NUMBERS (T) -> To(|from, to| to != from && to != Ptr && to.bits() == from.bits())
        => Lane(|x| Some(x.u(0)));
    /// A pointer's address, truncated or filled with zeros.
    PtrToInt "ptr_to_int" FIXED (Is(Ptr)) -> To(|_, to| to.is_int()), shape: Truncation => Lane(|x| Some(x.u(0)));
    /// The pointer with this unsigned address.
    IntToPtr "int_to_ptr" INTS (T) -> To(|_, to| to == Ptr) => Lane(|x| Some(x.u(0)));
    /// A pointer moved by a signed number of bytes. It stays a pointer into the same object.
    PtrAdd "ptr_add" FIXED (Is(Ptr), Is(I64)) -> Is(Ptr), shape: Sum => Lane(|x| Some(x.u(0).wrapping_add(x.u(1))));
    /// The same pointer. In a `foreach`, the lanes that run at once reach no place through two different ones, but to load it and then store it.
    Restrict "restrict" FIXED (Is(Ptr)) -> Is(Ptr) => Lane(|x| Some(x.u(0)));

    /// The lane's number, from 0. Lane form only.
    LaneIndex "lane_index" FIXED () -> Is(I32), shape: Varying => Across(|x| x.each(|lane| lane as u64));
    /// The number of lanes. Lane form only.
    Width "width" FIXED () -> Gang(I32), shape: Uniform => Across(|x| vec![x.width as u64]);
    /// True in the active lanes: the only operation that reads the mask.
    Active "active" FIXED () -> Is(Bool), shape: Varying => Mask;
    /// Whether any lane is true.
    Any "any" FIXED (Is(Bool)) -> Gang(Bool), shape: Uniform => Across(|x| x.reduce(Op::Or));
    /// Whether every lane is true.
    All "all" FIXED (Is(Bool)) -> Gang(Bool), shape: Uniform => Across(|x| x.reduce(Op::And));
    /// A bit for each lane, lane 0 lowest.
    Ballot "ballot" FIXED (Is(Bool)) -> Gang(I64), shape: Uniform
        => Across(|x| vec![x.operands[0].iter().rev().fold(0, |bits, lane| bits << 1 | lane)]);
    /// One lane's value. Lane numbers count modulo the width, here and below.
    Extract "extract" ANY (T, Gang(I32)) -> GangT, shape: Uniform => Across(|x| vec![x.pick(x.at(1, 0))]);
    /// The first operand, with the third in the lane that the second names.
    Insert "insert" ANY (T, Gang(I32), GangT) -> T, shape: Varying
        => Across(|x| x.each(|lane| if lane == x.at(1, 0) as usize % x.width { x.at(2, 0) } else { x.at(0, lane) }));
    /// In each lane, the value of the lane that it names.
    Shuffle "shuffle" ANY (T, Is(I32)) -> T, shape: Rearrangement => Across(|x| x.each(|lane| x.pick(x.at(1, lane))));
    /// The same from the first operand followed by the second, modulo twice the width.
    Shuffle2 "shuffle2" ANY (T, T, Is(I32)) -> T, shape: Varying => Across(|x| {
        x.each(|lane| x.at(x.at(2, lane) as usize / x.width % 2, x.at(2, lane) as usize % x.width))
    });
    /// The values of the lanes where the second operand is true, moved to the lowest lanes. The rest are unspecified.
    Compress "compress" NUMBERS (T, Is(Bool)) -> T, shape: Varying => Across(|x| x.compress());
    /// The values of the lowest lanes, moved to those where the second operand is true. The rest are unspecified.
    Expand "expand" NUMBERS (T, Is(Bool)) -> T, shape: Varying => Across(|x| x.expand());
    /// The sum of all lanes. Each reduction combines the lower half with the upper until one lane is left.
    ReduceAdd "reduce_add" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::Add));
    /// The product of all lanes.
    ReduceMul "reduce_mul" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::Mul));
    /// The bits that all lanes have.
    ReduceAnd "reduce_and" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::And));
    /// The bits that any lane has.
    ReduceOr "reduce_or" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::Or));
    /// The bits that an odd number of lanes have.
    ReduceXor "reduce_xor" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::Xor));
    /// The least of all lanes, signed.
    ReduceSMin "reduce_smin" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::SMin));
    /// The greatest of all lanes, signed.
    ReduceSMax "reduce_smax" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::SMax));
    /// The least of all lanes, unsigned.
    ReduceUMin "reduce_umin" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::UMin));
    /// The greatest of all lanes, unsigned.
    ReduceUMax "reduce_umax" INTS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::UMax));
    /// The sum of all lanes.
    ReduceFAdd "reduce_fadd" FLOATS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::FAdd));
    /// The product of all lanes.
    ReduceFMul "reduce_fmul" FLOATS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::FMul));
    /// The least of all lanes, by `fmin`.
    ReduceFMin "reduce_fmin" FLOATS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::FMin));
    /// The greatest of all lanes, by `fmax`.
    ReduceFMax "reduce_fmax" FLOATS (T) -> GangT, shape: Uniform => Across(|x| x.reduce(Op::FMax));

    /// Stores side by side the values of the lanes where the third operand is true. It takes vectors in gang form.
    CompressStore "compress_store" NUMBERS (Gang(Ptr), T, Is(Bool)) => Effect;
    /// Copies bytes to the first pointer from the second. The ranges are the same or apart.
    CopyBytes "copy_bytes" FIXED (Gang(Ptr), Gang(Ptr), Gang(I64)) => Effect;
    /// The same for ranges that may overlap.
    MoveBytes "move_bytes" FIXED (Gang(Ptr), Gang(Ptr), Gang(I64)) => Effect;
    /// Sets bytes to one value.
    FillBytes "fill_bytes" FIXED (Gang(Ptr), Gang(I8), Gang(I64)) => Effect;
    /// `[matrix, base, offset, stride, size, transfer]`: takes lines a stride apart. Elements past `size` bytes are zero.
    LoadMatrix "load_matrix" FIXED (Gang(Ptr), Gang(Ptr), Gang(I64), Gang(I64), Gang(I64), Gang(I64)) => Effect;
    /// The reverse, which drops those elements.
    StoreMatrix "store_matrix" FIXED (Gang(Ptr), Gang(Ptr), Gang(I64), Gang(I64), Gang(I64), Gang(I64)) => Effect;
    /// `[result, left, right, addend, product]`, by a [`crate::matrix::Product`]. The result may be the addend.
    MultiplyMatrices "multiply_matrices" FIXED (Gang(Ptr), Gang(Ptr), Gang(Ptr), Gang(Ptr), Gang(I64)) => Effect;
    /// Bytes on the stack, aligned to 64, that last until the function returns.
    StackAlloc "stack_alloc" FIXED (Gang(I64)) -> Gang(Ptr), shape: Uniform => Effect;
    /// Fetches a line to read, with a constant locality from 0 (use once) to 3 (nearest cache). Scalar in gang form.
    Prefetch "prefetch" FIXED (Is(Ptr), Gang(I32)) => Effect;
    /// The same, to write.
    PrefetchForWrite "prefetch_for_write" FIXED (Is(Ptr), Gang(I32)) => Effect;
    /// Orders all memory accesses before it with all after it, for other threads.
    Fence "fence" FIXED () => Effect;
    /// Keeps accesses on their side of it, at no cost, so that a load after it may see another thread's store.
    CompilerFence "compiler_fence" FIXED () => Effect;
    /// Orders them for the other lanes of the gang, as running in lock-step does anyway. It tells the checked mode so.
    GangFence "gang_fence" FIXED () => Effect;
    /// A fault in the checked mode unless an index, read as unsigned, is below a count. Other code does nothing.
    CheckIndex "check_index" FIXED (Is(I64), Is(I64)) => Effect;
        /// `[offset, bytes, limit, size, unit, tag]`: ends a checked call unless the bytes are within the limit. Lane form only.
    GuardAccess "guard_access" FIXED (Is(I64), Is(I64), Is(I64), Is(I64), Gang(I64), Is(I64)) => Effect;
    /// `[dividend, divisor, least]`: the same if a division in the type with this least value would trap.
    GuardDivision "guard_division" FIXED (Is(I64), Is(I64), Gang(I64)) => Effect;
/// Waits for every gang of the workgroup. None is left when a module is translated.
    Barrier "barrier" FIXED () => Effect;
    /// The processor's cycle counter.
    Clock "clock" FIXED () -> Gang(I64), shape: Uniform => Effect;
    /// 32 bits from the processor's random source, or -1 if it has none, or none is ready.
    HardwareRandom "hardware_random" FIXED () -> Gang(I64), shape: Uniform => Effect;
    /// From now on this thread may treat subnormal operands and results as zero.
    FlushSubnormals "flush_subnormals" FIXED () => Effect;
    /// Promises that the operand is true.
    Assume "assume" FIXED (Gang(Bool)) => Effect;
    /// Ends the process, as C's `abort`.
    Abort "abort" FIXED () => Effect;
}
