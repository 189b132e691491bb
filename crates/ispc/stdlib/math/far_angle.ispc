// Reduces angles of any size, by Payne and Hanek's method: x is multiplied by 1 / pi in pieces so short that
// each product is exact, and its whole turns can be dropped.
// provides: __reduce_far_angle
// for each V: uniform varying

#define T double

// Adds a product to whole + rest, modulo 4, keeping |rest| <= 1/2. Gives the error of its rounding.
inline V double __add_turns(V double product, V double &whole, V double &rest) {
    product -= 4 * ROUND(product * 0.25);
    V double carry = ROUND(rest + product), before = rest, added = product - carry;
    whole += carry;
    rest += added;
    return (product - (added + carry)) + __sum_error(before, added, rest);
}

// With x / (unit * pi) + offset = n + rest, gives rest * unit * pi, and n modulo 4 in the low bits of `count`.
// The float form is no longer than the code that would save registers around a call.
inline V float __reduce_far_angle(V float x, uniform double unit, uniform double offset, V int32 &count) {
    static const uniform double inverse_pi[] = {0x1.45f306dp-2d,  0x1.9391054p-31d,  0x1.4fe13abp-60d,
                                                0x1.d1f534dp-89d, 0x1.b81b6c5p-118d, 0x1.5993c439041fep-149d};
    V double scaled = x * (1 / unit), whole = 0, rest = offset;
#pragma nounroll
    for (uniform int i = 0; i < 6; ++i)
        __add_turns(scaled * inverse_pi[i], whole, rest);
    count = (V int32)TO_BITS(whole + ROUNDER);
    return (V float)(rest * (unit * 2 * HALF_PI));
}

noinline V double __reduce_far_angle(V double x, uniform double unit, uniform double offset, V int64 &count) {
    // 1 / pi in base 2^24.
    static const uniform int32 inverse_pi[] = {
        0x517cc1, 0xb72722, 0x0a94fe, 0x13abe8, 0xfa9a6e, 0xe06db1, 0x4acc9e, 0x21c820, 0xff28b1, 0xd5ef5d,
        0xe2b0db, 0x92371d, 0x2126e9, 0x700324, 0x977504, 0xe8c90e, 0x7f0ef5, 0x8e5894, 0xd39f74, 0x411afa,
        0x975da2, 0x4274ce, 0x38135a, 0x2fbf20, 0x9cc8eb, 0x1cc1a9, 0x9cfa4e, 0x422fc5, 0xdefc94, 0x1d8ffc,
        0x4bffef, 0x02cc07, 0xf79788, 0xc5ad05, 0x368fb6, 0x9b3f67, 0x93e584, 0xdba7a3, 0x1fb34f, 0x2ff516,
        0xba93dd, 0x63f5f2, 0xf8bd9e, 0x839cfb, 0xc52949, 0x7535fd, 0xafd88f, 0xc6ae84, 0x2b0198, 0x237e3d};
    // The digits before the first add only multiples of 4.
    V int32 exponent = (V int32)(TO_BITS(ABS(x)) >> FRACTION_BITS) - BIAS;
    V int32 first = __builtin_smax(exponent - (FRACTION_BITS + 2), (V int32)0) / 24;
    V double scaled = x * POWER_OF_TWO((V double)(-24 * first)) * (1 / unit);
    V double high = FROM_BITS(TO_BITS(scaled) & -((uniform int64)1 << 27)), low = scaled - high;
    V double whole = 0, rest = offset, lost = 0;
    uniform double weight = 1;
#pragma nounroll
    for (uniform int i = 0; i < 9; ++i) {
        weight *= 0x1p-24;
        V double piece = inverse_pi[first + i] * weight;
        lost += __add_turns(high * piece, whole, rest);
        lost += __add_turns(low * piece, whole, rest);
    }
    count = TO_BITS(whole + ROUNDER);
    V double pi = unit * 2 * HALF_PI, angle = rest * pi;
    return angle + (__product_error(rest, pi, angle) + MUL_ADD(lost, pi, rest * (unit * 0x1.1a62633145c07p-53d)));
}
