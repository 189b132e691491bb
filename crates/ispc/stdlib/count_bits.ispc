// Counting bits
// provides: popcnt count_leading_zeros count_trailing_zeros
// for each T: int32 uint32 int64 uint64
// for each V: uniform varying

/// The zeros above the highest set bit, and below the lowest. For 0, all the bits of the type.
inline V T count_leading_zeros(V T v) { return __builtin_leading_zeros(v); }
inline V T count_trailing_zeros(V T v) { return __builtin_trailing_zeros(v); }

#if IS_SIGNED
/// The number of set bits. T is signed.
inline V int32 popcnt(V T v) { return (V int32)__builtin_popcount(v); }
#endif

#if IS_SIGNED && BITS == 32 && VARYING
/// The number of active lanes in which `v` holds.
inline uniform int32 popcnt(bool v) { return (uniform int32)__builtin_popcount(__builtin_ballot(AND(ACTIVE, v))); }
#endif
