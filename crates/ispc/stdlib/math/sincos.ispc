// Sine and cosine together
// provides: sincos
// for each T: float double
// for each V: uniform varying

/// Stores both for less than the cost of two calls. Also for `float16`.
inline void sincos(V T x, V T *uniform sine, V T *uniform cosine) {
#if __ABREAST_MATH_SYSTEM || (__ABREAST_MATH_FAST && BITS == 32)
    *sine = sin(x);
    *cosine = cos(x);
#else
    V INT quadrant;
    V T r = __reduce_to_quadrant(x, quadrant);
    *sine = __sin_in_quadrant(r, quadrant);
    *cosine = __sin_in_quadrant(r, quadrant + 1);
#endif
}

#if BITS == 32
inline void sincos(V float16 x, V float16 *uniform sine, V float16 *uniform cosine) {
    V float wide_sine, wide_cosine;
    sincos((V float)x, &wide_sine, &wide_cosine);
    *sine = (V float16)wide_sine;
    *cosine = (V float16)wide_cosine;
}
#endif
