// Fused multiplication and addition
// provides: fma
// for each T: float double
// for each V: uniform varying

/// `a * b + c`, rounded once. On a target with no such instruction it calls the C library for each lane.
inline V T fma(V T a, V T b, V T c) { return __builtin_fma(a, b, c); }
