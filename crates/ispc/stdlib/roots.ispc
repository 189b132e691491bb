// Square roots and reciprocals
// provides: sqrt rsqrt rsqrt_fast rcp rcp_fast
// for each T: float16 float double
// for each V: uniform varying

/// The square root, correctly rounded.
inline V T sqrt(V T v) { return __builtin_sqrt(v); }

/// `1 / v`, correctly rounded.
inline V T rcp(V T v) { return (uniform T)1 / v; }

/// `1 / sqrt(v)` to a few ULP, which differ between processors. A subnormal `float` may count as 0.
inline V T rsqrt(V T v) {
#if BITS == 32 && VARYING && __ABREAST_AVX2
    // As below, with two steps moved off the multipliers: -1/2 is added to the sign and the exponent, and a NaN that
    // x86 makes is negative as an integer.
    V float estimate = __builtin_rsqrt_estimate(v);
    V float halved = __builtin_bit_cast(V float, __builtin_bit_cast(V uint32, estimate) + 0x7f800000);
    V int32 factor = __builtin_bit_cast(V int32, __builtin_mul_add(v * estimate, halved, (V float)1.5));
    return estimate * __builtin_bit_cast(V float, __builtin_smax(factor, (V int32)0x3f000000));
#elif BITS == 32
    // One step of Newton's method. At 0 and infinity its factor is NaN, which the maximum drops.
    V float estimate = __builtin_rsqrt_estimate(v);
    V float factor = __builtin_mul_add(v * estimate, -0.5 * estimate, (V float)1.5);
    return estimate * __builtin_fmax(factor, (V float)0.5);
#elif BITS == 16
    return (V T)rsqrt((V float)v);
#else
    return (uniform T)1 / __builtin_sqrt(v);
#endif
}

#if BITS > 16
/// The processor's estimates for `float`, good to 11 bits; the same as `rcp` and `rsqrt` for `double`.
inline V T rcp_fast(V T v) {
#if BITS == 32
    return __builtin_rcp_estimate(v);
#else
    return rcp(v);
#endif
}

inline V T rsqrt_fast(V T v) {
#if BITS == 32
    return __builtin_rsqrt_estimate(v);
#else
    return rsqrt(v);
#endif
}
#endif
