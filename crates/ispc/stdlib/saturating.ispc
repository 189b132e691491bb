// Saturating arithmetic
// provides: saturating_add saturating_sub saturating_mul saturating_div
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64
// for each V: uniform varying

/// The exact result, or the nearest value of T to it.
inline V T saturating_add(V T a, V T b) { return BY_KIND(, add_sat)(a, b); }
inline V T saturating_sub(V T a, V T b) { return BY_KIND(, sub_sat)(a, b); }

inline V T saturating_mul(V T a, V T b) {
    V T low = a * b, high = BY_KIND(, mul_high)(a, b);
#if IS_SIGNED
    V T limit = ((a ^ b) >> (BITS - 1)) ^ GREATEST;
    return SELECT(high == low >> (BITS - 1), low, limit);
#else
    return SELECT(high == (uniform T)0, low, GREATEST);
#endif
}

inline V T saturating_div(V T a, V T b) {
#if IS_SIGNED
    a = SELECT(AND(a == LEAST, b == (uniform T)-1), LEAST + 1, a);
#endif
    return a / b;
}
