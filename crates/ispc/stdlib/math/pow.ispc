// Powers: x^y is e^(y ln |x|). The product magnifies the logarithm's error, so that needs extra precision.
// provides: __pow
// for each T: float double
// for each V: uniform varying

#if BITS == 32
inline V float __pow_of_positive(V float x, V float y) {
    V float e;
    V double f = __log_split(x, e);
    V double exponent = y * (e + __log2_near_one(f));
    V double n = (exponent + 0x1.8p+52d) - 0x1.8p+52d;
    return __scale(__exp2_near_zero((V float)(exponent - n)), (V float)n);
}
#else
// log2(1 + f) to 37 bits.
inline V double __log2_near_one(V double f) {
    V double s = f / (2 + f), z = s * s;
    V T p = POLY2(z, 0x1.a58d83a3eeda8p-2d, 0x1.5ce8ffed10d85p-2d);
    p = POLY4(z, 0x1.71547652bee12p+1d, 0x1.ec709d12e62dp-1d, 0x1.27777fe6a70ep-1d, p);
    return s * p;
}

// ln(1 + f) to 64 bits, as the result plus `low`: 2 s + 2/3 s^3 + ..., with s = f / (2 + f).
inline V double __long_log_near_one(V double f, V double &low) {
    V double inverse = 1 / (2 + f), s = f * inverse, sf = s * f;
    V double s_low = ((f - 2 * s) - sf - __product_error(s, f, sf)) * inverse;
    V double z = s * s, cube = z * s;
    V double cube_low = MUL_ADD(__product_error(s, s, z), s, __product_error(z, s, cube));
    V double two_thirds = 0x1.5555555555555p-1d, two_thirds_low = 0x1.5555555555555p-55d;
    V double term = cube * two_thirds, high = 2 * s + term;
    V T z3 = z * z * z;
    V T p = 0x1.0e43bc3008ffap-3d;
    p = MUL_ADD(p, z3, POLY3(z, 0x1.745ce9df8bc2bp-3d, 0x1.3b1eecf1927b7p-3d, 0x1.0f7fd02fb8cc1p-3d));
    p = POLY4(z, 0x1.9999999999b3p-2d, 0x1.2492492457d37p-2d, 0x1.c71c722d6db48p-3d, p);
    low = MUL_ADD(cube, MUL_ADD(p, z, two_thirds_low), __product_error(cube, two_thirds, term));
    low = MUL_ADD(cube_low, two_thirds, low);
    low = MUL_ADD(2 * s_low, POLY3(z, 1, 1, 1), low);
    low += term - (high - 2 * s);
    return high;
}

inline V double __pow_of_positive(V double x, V double y) {
    V double e, low, n;
    V double f = __log_split(x, e);
    V double part = __long_log_near_one(f, low);
    V double whole = e * LN2_HIGH, high = whole + part;
    low += MUL_ADD(e, LN2_LOW, part - (high - whole));
    V double logarithm = SELECT(ABS(e) < INFINITE, high + low, e);
    low -= logarithm - high;
    V double exponent = y * logarithm;
    V double q = __exp_split(exponent, MUL_ADD(y, low, __product_error(y, logarithm, exponent)), n);
    return __scale(1 + q, n);
}
#endif

// x^y from |x|^y, by the rules of C for negative x and for the products of 0 with infinity or NaN.
inline V T __pow_special(V T x, V T y, V T magnitude) {
    V T result = SELECT(OR(y == 0, AND(ABS(x) == 1, OR(x == 1, y == y))), 1, magnitude);
    V bool is_whole = ROUND(y) == y, is_odd = AND(is_whole, ROUND(y * 0.5) != y * 0.5);
    result = SELECT(is_odd, COPY_SIGN(result, x), result);
    return SELECT(AND(AND(x < 0, x > -INFINITE), !is_whole), NOT_A_NUMBER, result);
}

// Inline although it is rare in float: a call would make the everyday path spill its registers.
inline V T __pow_anywhere(V T x, V T y) {
    V T result = __pow_of_positive(ABS(x), y);
    if (RARE(OR(TO_BITS(x) < 0, result != result)))
        result = __pow_special(x, y, result);
    return result;
}

#if BITS == 32
// The greatest |y| f^2 for which the rounding of the logarithm's tail stays harmless. |f| is at most 1/3.
#define TAIL_LIMIT (__ABREAST_FMA ? 5.0 : 2.5)

// Without FMA, exact products need factors of 12 bits.
#if __ABREAST_FMA
#define SHORTEN(x) (x)
#else
#define SHORTEN(x) FROM_BITS(TO_BITS(x) & -4096)
#endif

// Everyday powers stay in float, with ln x = e ln 2 + f - f^2 / 2 + f^3 P(f) as the sum of two numbers.
inline V float __pow(V float x, V float y) {
    V int32 from_least = TO_BITS(x) - TO_BITS(2.0 / 3);
    V float e = from_least >> FRACTION_BITS, f = FROM_BITS(TO_BITS(x) - (from_least & -(1 << FRACTION_BITS))) - 1;
    V float square = f * f, cube = square * f, half = -0.5 * f;
    V float p = POLY3(square, POLY2(f, -0x1.558956p-3, 0x1.25014ap-3), POLY2(f, -0x1.f54346p-4, 0x1.b71a2ep-4),
                      POLY2(f, -0x1.034ba6p-3, 0x1.f1e91ep-4));
    p = MUL_ADD(MUL_ADD(p, square, POLY2(f, -0x1.ffff64p-3, 0x1.999734p-3)), f, 0x1.555558p-2);
    V float logarithm = MUL_ADD(cube, p, MUL_ADD(e, LN2, MUL_ADD(half, f, f))), high = SHORTEN(logarithm);
    V float low = MUL_ADD(cube, p, MUL_ADD(half, f, MUL_ADD(e, LN2_HIGH, -high) + f));

    V float rounded = MUL_ADD(logarithm, y * LOG2_E, ROUNDER + BIAS), n = rounded - (ROUNDER + BIAS);
    V float rest = MUL_ADD(y, low, MUL_ADD(n, -LN2_LOW, e * (y * LN2_LOW)));
#if !__ABREAST_FMA
    rest += (y - SHORTEN(y)) * high;
#endif
    V float r = MUL_ADD(SHORTEN(y), high, n * -LN2_HIGH) + rest;
    V float scale = FROM_BITS(TO_BITS(rounded) << FRACTION_BITS), result = MUL_ADD(__expm1_near_zero(r), scale, scale);

    V bool is_normal = IS_POSITIVE_NORMAL(x);
    // The limits on the result's exponent and on the tail, in one number that is NaN if n is.
    V float strain = AT_LEAST(ABS(n), square * (ABS(y) * ((BIAS - 4) / TAIL_LIMIT)));
    if (RARE(!AND(is_normal, strain <= BIAS - 4))) {
        // Zeros are the commonest of these, and need no more work.
        result = 0;
        if (!OR(AND(is_normal, n < -160), AND(TO_BITS(x) == 0, y > 0)))
            result = __pow_anywhere(x, y);
    }
    return result;
}
#else
inline V double __pow(V double x, V double y) { return __pow_anywhere(x, y); }
#endif
