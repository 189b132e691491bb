// Transcendental functions of two arguments
// provides: NAME
// one unit for each NAME: pow atan2 fmod hypot
// for each T: float double
// for each V: uniform varying

#if __ABREAST_MATH_SYSTEM && !VARYING
extern "C" uniform T FROM_LIBM(uniform T a, uniform T b);
#endif

/// As in C, within the bounds of [math.md](math.md); `fmod` is exact. They also take `float16`.
inline V T NAME(V T a, V T b) {
#if USES_FAST_LIBRARY
    return FROM_FAST_LIBRARY(a, b);
#elif !__ABREAST_MATH_SYSTEM
    return FROM_LIBRARY(a, b);
#elif VARYING
    T result = a;
    foreach_active (lane)
        result = FROM_LIBM(IN_LANE(a), IN_LANE(b));
    return result;
#else
    return FROM_LIBM(a, b);
#endif
}

#if BITS == 32
inline V float16 NAME(V float16 a, V float16 b) { return (V float16)NAME((V float)a, (V float)b); }
#endif
