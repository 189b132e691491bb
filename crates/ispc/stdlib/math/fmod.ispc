// The exact remainder of a division.
// provides: __fmod
// for each T: float double
// for each V: uniform varying

// How many bits of the quotient one division can find.
#define STEP (FRACTION_BITS - 3)

// a modulo b, for positive numbers far from overflow and underflow whose quotient is below 2^(STEP + 1).
inline V T __fmod_near(V T a, V T b) {
    V T quotient = (a / b + ROUNDER) - ROUNDER, product = quotient * b;
    V T rest = (a - product) - __product_error(quotient, b, product);
    return SELECT(rest < 0, rest + b, rest);
}

// Long division on the significands.
noinline V T __fmod_far(V T a, V T b) {
    if (!AND(a < INFINITE, b > 0))
        return NOT_A_NUMBER;
    if (a < b)
        return a;
    V int a_exponent, b_exponent;
    V T rest = frexp(a, &a_exponent), divisor = frexp(b, &b_exponent);
    V int left = a_exponent - b_exponent;
    do {
        V int step = __builtin_smin(left, (V int)STEP);
        rest = __fmod_near(rest * POWER_OF_TWO((V T)step), divisor);
        left -= step;
    } while (left > 0);
    return ldexp(rest, b_exponent);
}

inline V T __fmod(V T x, V T y) {
    V T a = ABS(x), b = ABS(y), rest = __fmod_near(a, b);
    if (RARE(!AND(a < b * ((uniform INT)1 << STEP), AND(b > 0x1p-60, b < 0x1p+60))))
        rest = __fmod_far(a, b);
    return COPY_SIGN(rest, x);
}
