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
#if BITS == 32
    // One step of Newton's method. At 0 and infinity its factor is NaN, which the maximum drops.
    V float estimate = __builtin_rsqrt_estimate(v);
    V float factor = __builtin_mul_add(v * estimate, -0.5 * estimate, (V float)1.5);
    return estimate * __builtin_fmax(factor, (V float)0.5);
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
