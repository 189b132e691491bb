// Absolute value
// provides: abs
// for each T: int8 int16 int32 int64 float16 float double
// for each V: uniform varying

/// `a` without its sign. The least integer stays as it is.
inline V T abs(V T a) {
#if IS_FLOAT
    return __builtin_fabs(a);
#else
    return __builtin_abs(a);
#endif
}
