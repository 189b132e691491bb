// Exponents
// provides: ldexp frexp
// for each T: float double
// for each V: uniform varying

/// `x * 2^n`, rounded once. Also for `float16`.
inline V T ldexp(V T x, V int n) { return __builtin_ldexp(x, n); }

/// Splits `x` into a result of a size from 1/2 up to 1, times `2^*pw2`. Zeros, infinities and NaN stay as they
/// are, with the exponent 0. Also for `float16`.
inline V T frexp(V T x, V int *uniform pw2) {
    V INT field = TO_BITS(x) & TO_BITS(INFINITE), bits = TO_BITS(x);
    V T fraction = FROM_BITS((bits ^ field) | TO_BITS(0.5));
    V int exponent = (V int)((V UINT)field >> FRACTION_BITS) - (V int)(BIAS - 1);
    if (RARE(OR(field == 0, field == TO_BITS(INFINITE)))) {
        V bool is_subnormal = AND(x != 0, field == 0);
        bits = TO_BITS(x * 0x1p+60);
        field = bits & TO_BITS(INFINITE);
        fraction = SELECT(is_subnormal, FROM_BITS((bits ^ field) | TO_BITS(0.5)), x);
        exponent = select(is_subnormal, (V int)((V UINT)field >> FRACTION_BITS) - (V int)(BIAS + 59), (V int)0);
    }
    *pw2 = exponent;
    return fraction;
}

#if BITS == 32
inline V float16 ldexp(V float16 x, V int n) { return (V float16)ldexp((V float)x, n); }
inline V float16 frexp(V float16 x, V int *uniform pw2) { return (V float16)frexp((V float)x, pw2); }
#endif
