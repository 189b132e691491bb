// Kinds of floating-point numbers
// provides: isnan isinf isfinite
// for each T: float16 float double
// for each V: uniform varying

/// NaN is neither finite nor infinite.
inline V bool isnan(V T v) { return !(v == v); }
inline V bool isinf(V T v) { return __builtin_fabs(v) == GREATEST; }
inline V bool isfinite(V T v) { return __builtin_fabs(v) < GREATEST; }
