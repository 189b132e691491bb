// The rounding errors of sums and products, for work in twice the precision.
// provides: __product_error __sum_error
// for each T: float double
// for each V: uniform varying

// a * b - product, where `product` is the rounded a * b.
inline V T __product_error(V T a, V T b, V T product) {
#if __ABREAST_FMA
    return MUL_ADD(a, b, -product);
#else
    // Halves of significands multiply without rounding.
    uniform INT high_half = -((uniform INT)1 << (FRACTION_BITS / 2 + 1));
    V T a_high = FROM_BITS(TO_BITS(a) & high_half), a_low = a - a_high;
    V T b_high = FROM_BITS(TO_BITS(b) & high_half), b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

// a + b - sum, where `sum` is the rounded a + b.
inline V T __sum_error(V T a, V T b, V T sum) {
    V T b_kept = sum - a;
    return (a - (sum - b_kept)) + (b - b_kept);
}
