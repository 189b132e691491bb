// Logarithms: ln x is e ln 2 + ln(1 + f), for the integer e that puts 1 + f between the roots of 1/2 and 2.
// provides: __log __log2 __log10 __log1p __log_split __log_split_normal
// for each T: float double
// for each V: uniform varying

// Gives f and sets e such that x = (1 + f) * 2^e, for a positive normal x.
inline V T __log_split_normal(V T x, V T &e) {
    V INT from_root = TO_BITS(x) - TO_BITS(REAL(0x1.6a09e667f3bcdp-1));
#if BITS == 32
    e = from_root >> FRACTION_BITS;
#else
    // Most targets can neither shift a signed 64-bit vector nor convert one.
    V UINT biased = (V UINT)(from_root + TO_BITS(1)) >> FRACTION_BITS;
    e = FROM_BITS(biased | TO_BITS(ROUNDER)) - (ROUNDER + BIAS);
#endif
    return FROM_BITS(TO_BITS(x) - (from_root & -((uniform INT)1 << FRACTION_BITS))) - 1;
}

// The same for every x. Where the logarithm is infinite or NaN, so is e, and f is some number in its range.
inline V T __log_split(V T x, V T &e) {
    V T f = __log_split_normal(x, e);
    if (RARE(!IS_POSITIVE_NORMAL(x))) {
        f = __log_split_normal(x * 0x1p+60, e);
        e = SELECT(x > 0, SELECT(x < 1, e - 60, x), SELECT(x == 0, -INFINITE, NOT_A_NUMBER));
    }
    return f;
}

// ln(1 + f) - f + addend.
inline V T __log_tail(V T f, V T addend) {
#if BITS == 32
    V T square = f * f;
    V T p = POLY4(square, POLY2(f, -0x1.fffffap-2, 0x1.5556f4p-2), POLY2(f, -0x1.00049ap-2, 0x1.98d2c2p-3),
                  POLY2(f, -0x1.535d2ep-3, 0x1.318514p-3), POLY2(f, -0x1.25049cp-3, 0x1.65c7bep-4));
    return MUL_ADD(p, square, addend);
#else
    // ln(1 + f) = 2 atanh(s), and 2 s = f - s f.
    V T s = f / (2 + f), z = s * s;
    V T z3 = z * z * z;
    V T p = 0x1.2f044364770aep-3d;
    p = MUL_ADD(p, z3, POLY3(z, 0x1.c71c5213dd2fcp-3d, 0x1.74663d28b34a7p-3d, 0x1.39a1df0253b18p-3d));
    p = POLY4(z, 0x1.5555555555592p-1d, 0x1.999999997ff22p-2d, 0x1.24924941e133p-2d, p);
    return MUL_ADD(s, MUL_ADD(p, z, -f), addend);
#endif
}

inline V T __log(V T x) {
    V T e;
    V T f = __log_split(x, e);
    return MUL_ADD(e, LN2, __log_tail(f, f));
}

inline V T __log2(V T x) {
    V T e;
    V T f = __log_split(x, e);
    return MUL_ADD(__log_tail(f, f), LOG2_E, e);
}

inline V T __log10(V T x) {
    V T e;
    V T f = __log_split(x, e);
    // log10(2) in two parts, of which the first is short enough that its product with any exponent is exact.
    uniform T high = PER_TYPE(0x1.344p-2, 0x1.34413509f6p-2d), low = PER_TYPE(0x1.3509f8p-18, 0x1.9fef311f12b36p-42d);
    return MUL_ADD(e, high, MUL_ADD(__log_tail(f, f), REAL(0x1.bcb7b1526e50ep-2), e * low));
}

inline V T __log1p(V T x) {
    V T sum = 1 + x, e;
    V T f = __log_split(sum, e);
    // What the rounding of the sum took from the logarithm.
    V T lost = SELECT(ABS(e) < 60, (x - (sum - 1)) / sum, 0);
    return SELECT(sum == 1, x, MUL_ADD(e, LN2, f + __log_tail(f, lost)));
}
