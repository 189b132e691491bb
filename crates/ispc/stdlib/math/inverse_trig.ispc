// The inverses of sine, cosine and tangent.
// provides: __asin __acos __atan __atan2
// for each T: float double
// for each V: uniform varying

// asin(a) up to a = 1/2, and acos(a) / 2 from there on.
inline V T __asin_folded(V T a) {
    V T z = SELECT(a > 0.5, MUL_ADD(a, -0.5, 0.5), a * a);
    V T r = SELECT(a > 0.5, SQRT(z), a);
#if BITS == 32
    V T p = POLY2(z, 0x1.8c3e8p-6, 0x1.595cp-5);
    p = POLY4(z, 0x1.5555c8p-3, 0x1.330204p-4, 0x1.747bb8p-5, p);
#else
    V T z3 = z * z * z;
    V T p = POLY3(z, 0x1.3ffa6632e0f58p-6d, -0x1.09dc6dd1fe2bbp-6d, 0x1.0570ad49bfa85p-5d);
    p = MUL_ADD(p, z3, POLY3(z, 0x1.c6fda0dac2ae4p-7d, 0x1.8ec3e0fe36d07p-7d, 0x1.abc748286a731p-8d));
    p = MUL_ADD(p, z3, POLY3(z, 0x1.f1c72c39d88adp-6d, 0x1.6e89f4285a3f7p-6d, 0x1.1c6be33152719p-6d));
    p = POLY4(z, 0x1.555555555539p-3d, 0x1.333333336e832p-4d, 0x1.6db6db427823ep-5d, p);
#endif
    return MUL_ADD(r * z, p, r);
}

inline V T __asin(V T x) {
    V T angle = __asin_folded(ABS(x));
    return COPY_SIGN(SELECT(ABS(x) > 0.5, MUL_ADD(angle, -2, HALF_PI), angle), x);
}

inline V T __acos(V T x) {
    V T angle = COPY_SIGN(__asin_folded(ABS(x)), x);
    return SELECT(ABS(x) > 0.5, MUL_ADD(angle, 2, SELECT(x < 0, 2 * HALF_PI, 0)), HALF_PI - angle);
}

// The angle of the point (across, up), where neither is negative and `ratio` is their SLOPE.
inline V T __atan_in_quadrant(V T up, V T across, V T ratio) {
    V T z = ratio * ratio;
#if BITS == 32
    V T z3 = z * z * z;
    V T p = POLY2(z, -0x1.0c183ep-6, 0x1.7ea8p-9);
    p = MUL_ADD(p, z3, POLY3(z, 0x1.b4debp-4, -0x1.3550dep-4, 0x1.61eed6p-5));
    p = POLY4(z, -0x1.5554dcp-2, 0x1.9978ecp-3, -0x1.230a94p-3, p);
#else
    V T z3 = z * z * z;
    V T p = POLY2(z, -0x1.3f381838d0467p-13d, 0x1.bbf09abeec4bp-17d);
    p = MUL_ADD(p, z3, POLY3(z, 0x1.d7ba67af00e72p-8d, -0x1.7a3af3def1bb9p-9d, 0x1.b3fcc8af1da37p-11d));
    p = MUL_ADD(p, z3, POLY3(z, -0x1.e9fa608b24fdap-6d, 0x1.683d3593efd4ap-6d, -0x1.c790a43d2d766p-7d));
    p = MUL_ADD(p, z3, POLY3(z, 0x1.82dadb8718049p-5d, -0x1.59a40a5504f75p-5d, 0x1.2c2e754be1954p-5d));
    p = MUL_ADD(p, z3, POLY3(z, -0x1.110e512ad56fap-4d, 0x1.e1bba6a14fbe3p-5d, -0x1.ae5e73cc1746ap-5d));
    p = MUL_ADD(p, z3, POLY3(z, 0x1.c71c717fcfb48p-4d, -0x1.745d11ae7b387p-4d, 0x1.3b13669a8ce44p-4d));
    p = POLY4(z, -0x1.5555555555526p-2d, 0x1.99999999955b4p-3d, -0x1.249249237f585p-3d, p);
#endif
    V T angle = MUL_ADD(ratio * z, p, ratio);
    return SELECT(up > across, HALF_PI - angle, angle);
}

// The lesser over the greater, and NaN if either is.
#define SLOPE(a, b) (AT_MOST(b, a) / AT_LEAST(a, b))

inline V T __atan(V T x) {
    V T up = ABS(x), across = 1;
    return COPY_SIGN(__atan_in_quadrant(up, across, SLOPE(across, up)), x);
}

inline V T __atan2(V T y, V T x) {
    V T up = ABS(y), across = ABS(x), ratio = SLOPE(across, up);
    if (RARE(ratio != ratio))
        ratio = SELECT(up == across, SELECT(up == 0, 0, 1), ratio);
    V T angle = __atan_in_quadrant(up, across, ratio);
    return COPY_SIGN(SELECT(TO_BITS(x) < 0, 2 * HALF_PI - angle, angle), y);
}
