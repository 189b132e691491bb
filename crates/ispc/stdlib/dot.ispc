// Dot products of packed integers
// provides: dot4add_u8i8packed dot4add_u8i8packed_sat dot4add_u8u8packed dot4add_u8u8packed_sat
// provides: dot4add_i8i8packed dot4add_i8i8packed_sat dot2add_i16i16packed dot2add_i16i16packed_sat
// provides: dot2add_u16u16packed dot2add_u16u16packed_sat dot2add_u16i16packed dot2add_u16i16packed_sat

#define DOT(row, a, b, sum) ((int32)__builtin_##row((varying int32)(a), (varying int32)(b), (varying int32)(sum)))

// Flipping the top bits moves halves by 2^15, from the unsigned range to the signed one.
#define TOP_BITS 0x80008000u

#define LOW_UNSIGNED(x) ((x) & 0xffffu)
#define HIGH_UNSIGNED(x) ((x) >> 16)
#define LOW_SIGNED(x) ((int32)((x) << 16) >> 16)
#define HIGH_SIGNED(x) ((int32)(x) >> 16)

/// `acc` plus the four products of the bytes of `a` and `b`, each unsigned (`u8`) or signed (`i8`). The sum wraps.
inline int32 dot4add_u8i8packed(uint32 a, uint32 b, int32 acc) { return DOT(dot4_u8i8, a, b, acc); }
inline uint32 dot4add_u8u8packed(uint32 a, uint32 b, uint32 acc) { return DOT(dot4_u8u8, a, b, acc); }
inline int32 dot4add_i8i8packed(uint32 a, uint32 b, int32 acc) { return DOT(dot4_i8i8, a, b, acc); }

/// `acc` plus the two products of the 16-bit halves. The sum wraps.
inline int32 dot2add_i16i16packed(uint32 a, uint32 b, int32 acc) { return DOT(dot2_i16i16, a, b, acc); }
inline uint32 dot2add_u16u16packed(uint32 a, uint32 b, uint32 acc) {
    return acc + LOW_UNSIGNED(a) * LOW_UNSIGNED(b) + HIGH_UNSIGNED(a) * HIGH_UNSIGNED(b);
}
inline int32 dot2add_u16i16packed(uint32 a, uint32 b, int32 acc) {
    return DOT(dot2_i16i16, a ^ TOP_BITS, b, acc) - DOT(dot2_i16i16, TOP_BITS, b, 0);
}

/// The same, but the exact sum saturates.
inline int32 dot4add_u8i8packed_sat(uint32 a, uint32 b, int32 acc) {
    return saturating_add(acc, dot4add_u8i8packed(a, b, 0));
}
inline uint32 dot4add_u8u8packed_sat(uint32 a, uint32 b, uint32 acc) {
    return saturating_add(acc, dot4add_u8u8packed(a, b, 0u));
}
inline int32 dot4add_i8i8packed_sat(uint32 a, uint32 b, int32 acc) {
    return saturating_add(acc, dot4add_i8i8packed(a, b, 0));
}
inline int32 dot2add_i16i16packed_sat(uint32 a, uint32 b, int32 acc) {
    // The products can add up to 2^31, so only their negated sum always fits.
    return __builtin_ssub_sat(acc, -DOT(dot2_i16i16, a, b, 0));
}
inline uint32 dot2add_u16u16packed_sat(uint32 a, uint32 b, uint32 acc) {
    return saturating_add(saturating_add(acc, LOW_UNSIGNED(a) * LOW_UNSIGNED(b)), HIGH_UNSIGNED(a) * HIGH_UNSIGNED(b));
}
inline int32 dot2add_u16i16packed_sat(uint32 a, uint32 b, int32 acc) {
    int64 low = (int32)LOW_UNSIGNED(a) * LOW_SIGNED(b), high = (int32)HIGH_UNSIGNED(a) * HIGH_SIGNED(b);
    return (int32)clamp(low + high + acc, (int64)INT32_MIN, (int64)INT32_MAX);
}
