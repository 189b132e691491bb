// Sine, cosine and tangent.
// provides: __sin __cos __tan __sin_in_quadrant
// for each T: float double
// for each V: uniform varying

// Adding 0 to the cube gives it the sign that keeps sin(-0) negative.
#define SINE_FROM(p, r, z) MUL_ADD(MUL_ADD(r, z, 0), p, r)

// sin(r + quadrant * pi / 2), for |r| <= pi / 4.
inline V T __sin_in_quadrant(V T r, V INT quadrant) {
    V T z = r * r;
#if BITS == 32
    V T p = POLY3(z, -0x1.555544p-3, 0x1.1106c6p-7, -0x1.991c2ep-13);
    V T q = POLY3(z, 0x1.55554ap-5, -0x1.6c0c1ep-10, 0x1.99e336p-16);
#else
    V T p = POLY3(z, 0x1.71de352632576p-19d, -0x1.ae5e25f45c99cp-26d, 0x1.5d803e4300466p-33d);
    p = POLY4(z, -0x1.5555555555547p-3d, 0x1.111111110f595p-7d, -0x1.a01a019bb4445p-13d, p);
    V T q = POLY3(z, -0x1.27e4f7cbd07c2p-22d, 0x1.1ee9c21b4034ap-29d, -0x1.8f9927d29a0f8p-37d);
    q = POLY4(z, 0x1.555555555554ap-5d, -0x1.6c16c16c14df7p-10d, 0x1.a01a019c5abfdp-16d, q);
#endif
    V T magnitude = SELECT(quadrant << (BITS - 1) < 0, POLY3(z, 1, -0.5, q), SINE_FROM(p, r, z));
    return NEGATE_IF_ODD(magnitude, (V INT)((V UINT)quadrant >> 1));
}

#if BITS == 32
// In float, one polynomial over half a turn is shorter than two over a quarter each.
// Gives sin(x + offset * pi), from `count`, the nearest integer to x / pi + offset, with ROUNDER added.
inline V float __sin_by_half_turns(V float x, uniform float offset, V float count) {
    V float r = NEGATE_IF_ODD(__minus_turns(x, count - ROUNDER - offset, 1), TO_BITS(count));
    if (RARE(__is_far_angle(x))) {
        V int32 far_count;
        r = __reduce_far_angle(x, 1.0d, (uniform double)offset, far_count);
        r = NEGATE_IF_ODD(r, far_count);
    }
    V float z = r * r;
    // The last coefficient is nudged so that cos(0) is 1 and no result is greater.
    uniform float last = __ABREAST_FMA ? 0x1.5da1f2p-19 : 0x1.5da7f2p-19;
    V T p = POLY4(z, -0x1.55554cp-3, 0x1.110ed4p-7, -0x1.9f6f2p-13, last);
    return SINE_FROM(p, r, z);
}

inline V float __sin(V float x) { return __sin_by_half_turns(x, 0, MUL_ADD(x, 0x1.45f306p-2, ROUNDER)); }
inline V float __cos(V float x) { return __sin_by_half_turns(x, 0.5, MUL_ADD(x, 0x1.45f306p-2, 0.5) + ROUNDER); }
#else
inline V double __sin(V double x) {
    V int64 quadrant;
    V double r = __reduce_to_quadrant(x, quadrant);
    return __sin_in_quadrant(r, quadrant);
}

inline V double __cos(V double x) {
    V int64 quadrant;
    V double r = __reduce_to_quadrant(x, quadrant);
    return __sin_in_quadrant(r, quadrant + 1);
}
#endif

inline V T __tan(V T x) {
    V INT quadrant;
    V T r = __reduce_to_quadrant(x, quadrant), z = r * r;
#if BITS == 32
    V T p = POLY4(z, 0x1.5bd588p-6, 0x1.6789bep-7, -0x1.638cdep-14, 0x1.2478b4p-8);
    p = POLY4(z, 0x1.555562p-2, 0x1.110d1ap-3, 0x1.baf0bap-5, p);
#else
    V T z3 = z * z * z;
    V T p = POLY2(z, -0x1.8c22428c9b169p-15d, 0x1.677933643afddp-16d);
    p = MUL_ADD(p, z3, POLY3(z, 0x1.2566d630b612ep-13d, -0x1.05329f3ed80fap-15d, 0x1.89760aeaba459p-14d));
    p = MUL_ADD(p, z3, POLY3(z, 0x1.7d52305c726d9p-10d, 0x1.3847636407107p-11d, 0x1.cee9f247f4876p-13d));
    p = MUL_ADD(p, z3, POLY3(z, 0x1.664f49d9d36d5p-6d, 0x1.226e0cf1dccfcp-7d, 0x1.d6d9f5eba0401p-9d));
    p = POLY4(z, 0x1.55555555554ddp-2d, 0x1.111111111992ap-3d, 0x1.ba1ba1b362331p-5d, p);
#endif
    V T tangent = MUL_ADD(r * z, p, r);
    return SELECT(quadrant << (BITS - 1) < 0, -1 / tangent, tangent);
}
