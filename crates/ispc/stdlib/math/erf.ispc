// The error function and its complement.
// provides: __erf __erfc
// for each T: float double
// for each V: uniform varying

// erfc(a) for a >= 0, as e^(-a^2) * (1 + g) / (1 + 2 a), where g is small and smooth in a / (a + k).
inline V T __erfc_of_positive(V T a) {
    a = AT_MOST(a, PER_TYPE(10.1, 27.3));
    V T u = a / (a + PER_TYPE(2, 4)), t = MUL_ADD(u, 2, -1);
#if BITS == 32
    V T t3 = t * t * t;
    V T p = 0x1.9e20a4p-15;
    p = MUL_ADD(p, t3, POLY3(t, 0x1.180912p-8, -0x1.c3214cp-10, -0x1.9b07e8p-11));
    p = MUL_ADD(p, t3, POLY3(t, -0x1.44e032p-4, -0x1.dcb25ap-6, 0x1.aa2016p-7));
    p = POLY4(t, 0x1.1ba03ap-1, -0x1.7a9dbap-1, 0x1.a13336p-2, p);
#else
    V T t3 = t * t * t;
    V T p = POLY2(t, 0x1.dfe6964cdef49p-31d, 0x1.4493cfc94a41p-29d);
    p = MUL_ADD(p, t3, POLY3(t, 0x1.e6880e3cbbae9p-23d, -0x1.81850b4da0c3dp-28d, -0x1.f34f10bb462d3p-26d));
    p = MUL_ADD(p, t3, POLY3(t, 0x1.2232377f2c0bp-19d, -0x1.a673f2bc07d96p-20d, -0x1.51684b369b3b1p-24d));
    p = MUL_ADD(p, t3, POLY3(t, -0x1.1ed351e0cbcb3p-16d, -0x1.09f161b371941p-15d, 0x1.36aa2d10ac408p-17d));
    p = MUL_ADD(p, t3, POLY3(t, -0x1.a2bede9395f68p-11d, -0x1.77d659b969d15p-11d, 0x1.4dcd9f4526e79p-12d));
    p = MUL_ADD(p, t3, POLY3(t, 0x1.e1a95642ffe65p-4d, -0x1.625ed09847c79p-5d, 0x1.63f26055d79b1p-7d));
    p = MUL_ADD(p, t3, POLY3(t, -0x1.47938f4c730ccp-1d, 0x1.c0398cb6f1c74p-2d, -0x1.00428c8fe9ef8p-2d));
    p = POLY4(t, 0x1.dd2c8b74febf6p-2d, -0x1.7d8f1c4524743p-1d, 0x1.8d4ecb405c5fap-1d, p);
#endif
    V T square = a * a, n;
    V T q = __exp_split(-square, -__product_error(a, a, square), n);
    V T divisor = 1 + 2 * a, inverse = 1 / divisor, one = inverse * divisor;
    V T residue = (1 - one) - MUL_ADD(inverse, 2 * a - (divisor - 1), __product_error(inverse, divisor, one));
    // The three factors near 1 are multiplied without their ones, which would cost a rounding each.
    V T g = MUL_ADD(u, p, residue);
    return __scale(MUL_ADD(inverse, MUL_ADD(g, q, g + q), inverse), n);
}

inline V T __erfc(V T x) {
    V T tail = __erfc_of_positive(ABS(x));
    return SELECT(x < 0, 2 - tail, tail);
}

inline V T __erf(V T x) {
    V T a = ABS(x), z = a * a;
#if BITS == 32
    V T p = POLY4(z, -0x1.b7f71ap-6, 0x1.53f224p-8, -0x1.a3515ep-11, 0x1.4771fap-14);
    p = POLY4(z, 0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2ce6p-4, p);
#else
    V T z3 = z * z * z;
    V T p = POLY3(z, -0x1.5b8b915ae04fcp-23d, 0x1.d3d658422bd97p-27d, -0x1.a223e6fcf4953p-31d);
    p = MUL_ADD(p, z3, POLY3(z, 0x1.f9a2969c0756ap-14d, -0x1.f4c82ce9b5b8dp-17d, 0x1.b96b3b8e24241p-20d));
    p = MUL_ADD(p, z3, POLY3(z, -0x1.b82ce311a972cp-6d, 0x1.565bcceed7953p-8d, -0x1.c02daeb65990cp-11d));
    p = POLY4(z, 0x1.06eba8214db68p-3d, -0x1.812746b03799dp-2d, 0x1.ce2f21a03f8b8p-4d, p);
#endif
    V T result = MUL_ADD(a, p, a);
    if (a > 1)
        result = 1 - __erfc_of_positive(AT_MOST(a, 6));
    return COPY_SIGN(result, x);
}
