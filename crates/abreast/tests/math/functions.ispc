// Each math function over arrays, for accuracy.c and for the benchmark.

#define OVER_ARRAYS(name, T, call)                                                                             \
    export void name##_##T(uniform int count, const uniform T xs[], const uniform T ys[], uniform T out[]) {   \
        foreach (i = 0 ... count) {                                                                            \
            T x = xs[i], y = ys[i], other;                                                                     \
            out[i] = call;                                                                                     \
        }                                                                                                      \
    }                                                                                                          \
    export void name##_uniform_##T(uniform int count, const uniform T xs[], const uniform T ys[],              \
                                   uniform T out[]) {                                                          \
        for (uniform int i = 0; i < count; ++i) {                                                              \
            uniform T x = xs[i], y = ys[i], other;                                                             \
            out[i] = call;                                                                                     \
        }                                                                                                      \
    }

#define FUNCTION(name, call, reference, low, high) OVER_ARRAYS(name, float, call) OVER_ARRAYS(name, double, call)
#include "functions.h"

// Makes the largest error so far, in ULP, of floats against doubles that stand for the true values.
// Gives the index of the new worst one, or -1.
export uniform int find_worse(uniform int count, const uniform float got[], const uniform double truth[],
                              uniform double *uniform worst) {
    double lane_worst = *worst;
    int lane_index = -1;
    foreach (i = 0 ... count) {
        double result = got[i], exact = truth[i];
        double size = clamp(doublebits(intbits(exact) & 0x7ff0000000000000ull), 0x1p-126d, 0x1p+127d);
        double distance = abs(clamp(result, -0x1p+128d, 0x1p+128d) - clamp(exact, -0x1p+128d, 0x1p+128d));
        double error = distance * doublebits(0x7fe0000000000000ull - intbits(size)) * 0x1p+23d;
        bool is_wrong = or(isnan(result) != isnan(exact), and(!isnan(exact), signbits(result) != signbits(exact)));
        error = select(is_wrong, 0x1p+100d, error);
        if (error > lane_worst) {
            lane_worst = error;
            lane_index = i;
        }
    }
    *worst = reduce_max(lane_worst);
    return reduce_max(select(lane_worst == *worst, lane_index, -1));
}
