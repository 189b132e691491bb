// The hyperbolic functions and their inverses.
// provides: __sinh __cosh __tanh __asinh __acosh __atanh
// for each T: float double
// for each V: uniform varying

inline V T __sinh(V T x) {
    V T a = ABS(x), z = a * a, half = __half_exp(a);
#if BITS == 32
    V T p = POLY4(z, 0x1.555556p-3, 0x1.1110ep-7, 0x1.a022bcp-13, 0x1.756c12p-19);
#else
    V T z3 = z * z * z;
    V T p = 0x1.b5c88f6c88fd2p-41d;
    p = MUL_ADD(p, z3, POLY3(z, 0x1.71de3a3b06dbfp-19d, 0x1.ae646ff4e4948p-26d, 0x1.6116f4b4f96cp-33d));
    p = POLY4(z, 0x1.5555555555556p-3d, 0x1.111111111101ep-7d, 0x1.a01a01a037268p-13d, p);
#endif
    return COPY_SIGN(SELECT(a < 1, MUL_ADD(a * z, p, a), half - 0.25 / half), x);
}

inline V T __cosh(V T x) {
    V T half = __half_exp(ABS(x));
    return half + 0.25 / half;
}

inline V T __tanh(V T x) {
    V T a = ABS(x), z = a * a;
#if BITS == 32
    V T p = POLY2(z, 0x1.51f8f6p-6, -0x1.750e8ep-8);
    p = POLY4(z, -0x1.555532p-2, 0x1.1106f6p-3, -0x1.b835a4p-5, p);
#else
    V T z3 = z * z * z;
    V T p = POLY2(z, 0x1.4389fd3a424b5p-14d, -0x1.0d99400667b61p-16d);
    p = MUL_ADD(p, z3, POLY3(z, -0x1.7d6893c5fb0f6p-10d, 0x1.3365ae806b2f9p-11d, -0x1.df5251f8226edp-13d));
    p = MUL_ADD(p, z3, POLY3(z, 0x1.664f477a64422p-6d, -0x1.226e161fe8f86p-7d, 0x1.d6cf268c2f6d2p-9d));
    p = POLY4(z, -0x1.55555555554ffp-2d, 0x1.111111110ac94p-3d, -0x1.ba1ba1b503b15p-5d, p);
#endif
    V T far = 1 - 1 / (__half_exp(AT_MOST(2 * a, 40)) + 0.5);
    return COPY_SIGN(SELECT(a < 0.625, MUL_ADD(a * z, p, a), far), x);
}

// From here on, asinh and acosh are ln(2 x), and x * x may overflow.
#define HUGE 0x1p+56

inline V T __asinh(V T x) {
    V T a = ABS(x), z = a * a;
    V T logarithm = __log1p(SELECT(a > HUGE, a, a + z / (1 + SQRT(1 + z))));
    return COPY_SIGN(logarithm + SELECT(a > HUGE, LN2, 0), x);
}

inline V T __acosh(V T x) {
    V T t = x - 1;
    V T logarithm = __log1p(SELECT(x > HUGE, x, t + SQRT(MUL_ADD(t, t, 2 * t))));
    return SELECT(x < 1, NOT_A_NUMBER, logarithm + SELECT(x > HUGE, LN2, 0));
}

inline V T __atanh(V T x) {
    V T a = ABS(x);
    V T logarithm = __log1p(MUL_ADD(2 * a, a / (1 - a), 2 * a));
    return SELECT(a > 1, NOT_A_NUMBER, COPY_SIGN(0.5 * logarithm, x));
}
