// Minimum and maximum
// provides: min max clamp
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double
// for each V: uniform varying

/// `a < b ? a : b` and `a > b ? a : b`, so `b` if either is NaN.
inline V T min(V T a, V T b) { return BY_KIND(, min)(a, b); }
inline V T max(V T a, V T b) { return BY_KIND(, max)(a, b); }

/// `min(max(v, low), high)`.
inline V T clamp(V T v, V T low, V T high) { return BY_KIND(, min)(BY_KIND(, max)(v, low), high); }
