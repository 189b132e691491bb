// The float functions of --math-lib=fast: shorter polynomials, and no path for rare inputs.
// provides: __fast_sin __fast_cos __fast_exp __fast_log __fast_pow __fast_exp2 __fast_log2
// for each V: uniform varying

#define T float

// sin(x + offset * pi), from `count`, the nearest integer to x / pi + offset, with ROUNDER added.
inline V float __fast_sin_by_half_turns(V float x, uniform float offset, V float count) {
    V float n = count - ROUNDER - offset;
    V float r = NEGATE_IF_ODD(MUL_ADD(n, -0x1.fb5444p-11, MUL_ADD(n, -0x1.92p+1, x)), TO_BITS(count)), z = r * r;
    V T p = POLY3(z, -0x1.5550eap-3, 0x1.106d62p-7, -0x1.848a58p-13);
    return MUL_ADD(r * z, p, r);
}

inline V float __fast_sin(V float x) { return __fast_sin_by_half_turns(x, 0, MUL_ADD(x, 0x1.45f306p-2, ROUNDER)); }

inline V float __fast_cos(V float x) {
    return __fast_sin_by_half_turns(x, 0.5, MUL_ADD(x, 0x1.45f306p-2, 0.5) + ROUNDER);
}

// At the ends of the range, the scale is exactly 0 and infinity.
inline V float __fast_exp2(V float x) {
    x = AT_MOST(AT_LEAST(x, -BIAS), BIAS + 1);
    V float rounded = x + (ROUNDER + BIAS), r = x - (rounded - (ROUNDER + BIAS));
    V T p = POLY4(r, 0x1.62e12cp-1, 0x1.ec0378p-3, 0x1.c9fc44p-5, 0x1.3a02ccp-7);
    return MUL_ADD(p, r, 1) * FROM_BITS(TO_BITS(rounded) << FRACTION_BITS);
}

inline V float __fast_log2(V float x) {
    V float e;
    V float f = __log_split_normal(x, e);
    V T p = POLY3(f, -0x1.77499ap-2, 0x1.45d63ap-2, -0x1.a64792p-3);
    p = POLY4(f, 0x1.7154e4p+0, -0x1.7141f6p-1, 0x1.eb53ccp-2, p);
    return MUL_ADD(p, f, e);
}

inline V float __fast_exp(V float x) { return __fast_exp2(x * LOG2_E); }
inline V float __fast_log(V float x) { return __fast_log2(x) * LN2; }

inline V float __fast_pow(V float x, V float y) {
    V float result = __fast_exp2(y * __fast_log2(x));
    if (RARE(!(x >= LEAST_NORMAL)))
        result = __pow(x, y);
    return result;
}
