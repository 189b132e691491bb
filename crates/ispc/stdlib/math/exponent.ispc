// Exponents
// provides: ldexp frexp
// for each T: float double
// for each V: uniform varying

/// `x * 2^n`, rounded once. Also for `float16`.
inline V T ldexp(V T x, V int n) { return __builtin_ldexp(x, n); }

/// Splits `x` into a result of a size from 1/2 up to 1, times `2^*pw2`. Zeros, infinities and NaN stay as they
/// are, with the exponent 0. Also for `float16`.
inline V T frexp(V T x, V int *uniform pw2) {
    V bool is_subnormal = ABS(x) < LEAST_NORMAL, is_plain = AND(x != 0, ABS(x) < INFINITE);
    V INT bits = TO_BITS(SELECT(is_subnormal, x * 0x1p+60, x));
    V int biased = (V int)((V UINT)(bits & TO_BITS(INFINITE)) >> FRACTION_BITS);
    *pw2 = select(is_plain, biased - select(is_subnormal, (V int)(BIAS + 59), (V int)(BIAS - 1)), (V int)0);
    return SELECT(is_plain, FROM_BITS((bits & ~TO_BITS(INFINITE)) | TO_BITS(0.5)), x);
}

#if BITS == 32
inline V float16 ldexp(V float16 x, V int n) { return (V float16)ldexp((V float)x, n); }
inline V float16 frexp(V float16 x, V int *uniform pw2) { return (V float16)frexp((V float)x, pw2); }
#endif
