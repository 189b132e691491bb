// Exponentials: e^x is 2^n * e^r, for the integer n that makes r = x - n ln 2 least.
// provides: __exp __exp2 __expm1 __exp_split __expm1_near_zero __exp2_near_zero __scale __half_exp
// for each T: float double
// for each V: uniform varying

// Up to this size of n, 2^n and its product with e^r are normal.
#define PLAIN_EXPONENT (BIAS - 2)

// e^r - 1, for |r| <= ln 2 / 2.
inline V T __expm1_near_zero(V T r) {
#if BITS == 32
    V T p = POLY2(r, 0x1.12279cp-7, 0x1.6bec18p-10);
    p = POLY4(r, 0x1.fffffep-2, 0x1.5554bp-3, 0x1.555674p-5, p);
#else
    V T r3 = r * r * r;
    V T p = POLY2(r, 0x1.af5e96a890007p-26d, 0x1.1ee88d79d7f4p-29d);
    p = MUL_ADD(p, r3, POLY3(r, 0x1.a01a017bbc4b5p-16d, 0x1.71ddf86d07e67p-19d, 0x1.27e536355972p-22d));
    p = MUL_ADD(p, r3, POLY3(r, 0x1.111111110f6ccp-7d, 0x1.6c16c16c1f0acp-10d, 0x1.a01a01afda358p-13d));
    p = POLY4(r, 0x1p-1d, 0x1.5555555555559p-3d, 0x1.555555555553fp-5d, p);
#endif
    return MUL_ADD(r * r, p, r);
}

// 2^r, for |r| <= 1/2.
inline V T __exp2_near_zero(V T r) {
#if BITS == 32
    V T p = POLY3(r, 0x1.3b2d4cp-7, 0x1.5f3e52p-10, 0x1.41fbccp-13);
    p = POLY4(r, 0x1.62e43p-1, 0x1.ebfbdcp-3, 0x1.c6aee8p-5, p);
    return MUL_ADD(p, r, 1);
#else
    return 1 + __expm1_near_zero(r * LN2);
#endif
}

// Gives q and sets n such that e^(x + extra) = (1 + q) * 2^n. `extra` is a correction to the last bits of x.
inline V T __exp_split(V T x, V T extra, V T &n) {
    n = MUL_ADD(x, LOG2_E, ROUNDER) - ROUNDER;
    return __expm1_near_zero(MUL_ADD(n, -LN2_HIGH, x) + MUL_ADD(n, -LN2_LOW, extra));
}

// x * 2^n for an integer n of any size. x is not far from 1, or is anything if n alone decides the result.
inline V T __scale_far(V T x, V T n) {
    V T half = MUL_ADD(n, 0.5, ROUNDER) - ROUNDER;
    V T result = x * POWER_OF_TWO(half) * POWER_OF_TWO(n - half);
    return SELECT(ABS(n) > 3 * BIAS / 2, SELECT(n < 0, 0, INFINITE), result);
}

inline V T __scale(V T x, V T n) {
    V T result = x * POWER_OF_TWO(n);
    if (RARE(ABS(n) > PLAIN_EXPONENT))
        result = __scale_far(x, n);
    return result;
}

inline V T __exp(V T x) {
    // With the bias in the rounded sum, one shift makes it 2^n.
    V T rounded = MUL_ADD(x, LOG2_E, ROUNDER + BIAS);
    V T n = rounded - (ROUNDER + BIAS);
    V T r = MUL_ADD(n, -LN2_LOW, MUL_ADD(n, -LN2_HIGH, x));
#if BITS == 32
    V T p = POLY2(r, 0x1.573aaep-5, 0x1.0fa818p-7);
    p = POLY4(r, 0x1.fffff6p-1, 0x1.fffdc4p-2, 0x1.555a6cp-3, p);
    V T power = MUL_ADD(p, r, 1);
#else
    V T power = 1 + __expm1_near_zero(r);
#endif
    V T result = power * FROM_BITS(TO_BITS(rounded) << FRACTION_BITS);
    if (RARE(ABS(n) > PLAIN_EXPONENT))
        result = __scale_far(power, n);
    return result;
}

inline V T __exp2(V T x) {
    V T n = (x + ROUNDER) - ROUNDER;
    return __scale(__exp2_near_zero(x - n), n);
}

inline V T __expm1(V T x) {
    V T n;
    V T q = __exp_split(AT_MOST(AT_LEAST(x, -40), PER_TYPE(89, 710)), (V T)0, n);
    // Half the scale stays finite for every finite result.
    V T scale = POWER_OF_TWO(n - 1);
    return SELECT(ABS(x) < 0x1p-60, x, 2 * MUL_ADD(q, scale, scale - 0.5));
}

// e^x / 2 for x >= 0, which is finite a little further than e^x.
inline V T __half_exp(V T x) {
    V T n;
    V T q = __exp_split(AT_MOST(x, PER_TYPE(90, 711)), (V T)0, n);
    return MUL_ADD(q, 2, 2) * POWER_OF_TWO(n - 2);
}
