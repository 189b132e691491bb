// Transcendental functions of one argument
// provides: NAME
// one unit for each NAME: sin cos tan asin acos atan sinh cosh tanh exp exp2 expm1 log log2 log10 log1p cbrt erf erfc
// for each T: float double
// for each V: uniform varying

#if __ABREAST_MATH_SYSTEM && !VARYING
extern "C" uniform T FROM_LIBM(uniform T x);
#endif

/// As in C, within the bounds of [math.md](math.md). All but `cbrt` also take `float16`.
inline V T NAME(V T x) {
#if USES_FAST_LIBRARY
    return FROM_FAST_LIBRARY(x);
#elif !__ABREAST_MATH_SYSTEM
    return FROM_LIBRARY(x);
#elif VARYING
    T result = x;
    foreach_active (lane)
        result = FROM_LIBM(IN_LANE(x));
    return result;
#else
    return FROM_LIBM(x);
#endif
}

#define LACKS_HALF_cbrt 1
#if BITS == 32 && !JOIN(LACKS_HALF_, NAME)
inline V float16 NAME(V float16 x) { return (V float16)NAME((V float)x); }
#endif
