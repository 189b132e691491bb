// Rounding
// provides: round floor ceil trunc
// for each T: float16 float double
// for each V: uniform varying

/// The nearest integer; of two, the even one.
inline V T round(V T x) { return __builtin_round_even(x); }

/// The next integer downwards, upwards and towards 0.
inline V T floor(V T x) { return __builtin_floor(x); }
inline V T ceil(V T x) { return __builtin_ceil(x); }
inline V T trunc(V T x) { return __builtin_ftrunc(x); }
