// Times abreast's float math beside SLEEF's at AVX2, in turns, on everyday inputs that fit in the first cache.
// Built and run by `scripts/math speed`.
#include <immintrin.h>
#include <math.h>
#include <sleef.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 2048, CALLS = 200, ROUNDS = 101 };

typedef void OverArrays(int count, const float *xs, const float *ys, float *out);

// Name, SLEEF's function of the same or the nearest better bound, its arguments, and the ends of the inputs.
#define FUNCTIONS(X)                                                                                           \
    X(sin, Sleef_sinf8_u35avx2, (x), -10, 10)                                                                  \
    X(cos, Sleef_cosf8_u35avx2, (x), -10, 10)                                                                  \
    X(exp, Sleef_expf8_u10avx2, (x), -10, 10)                                                                  \
    X(log, Sleef_logf8_u35avx2, (x), 0.01, 100)                                                                \
    X(pow, Sleef_powf8_u10avx2, (x, y), 0.01, 8)                                                               \
    X(atan2, Sleef_atan2f8_u35avx2, (x, y), -10, 10)

#define DEFINE(name, function, arguments, low, high)                                                           \
    OverArrays name##_float;                                                                                   \
    static void name##_sleef(int count, const float *xs, const float *ys, float *out) {                        \
        for (int i = 0; i < count; i += 8) {                                                                   \
            __m256 x = _mm256_loadu_ps(xs + i), y = _mm256_loadu_ps(ys + i);                                   \
            (void)y;                                                                                           \
            _mm256_storeu_ps(out + i, function arguments);                                                     \
        }                                                                                                      \
    }
FUNCTIONS(DEFINE)

static _Alignas(64) float xs[COUNT], ys[COUNT], out[COUNT];

static double nanoseconds_each(OverArrays *function) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int call = 0; call < CALLS; ++call)
        function(COUNT, xs, ys, out);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CALLS / COUNT;
}

static void compare(const char *name, OverArrays *ours, const char *peer_name, OverArrays *peer, double low,
                    double high) {
    for (int i = 0; i < COUNT; ++i) {
        xs[i] = low + (high - low) * drand48();
        ys[i] = low + (high - low) * drand48();
    }
    double our_best = INFINITY, peer_best = INFINITY;
    for (int round = 0; round < ROUNDS; ++round) {
        our_best = fmin(our_best, nanoseconds_each(ours));
        peer_best = fmin(peer_best, nanoseconds_each(peer));
    }
    printf("%-6s %.3f ns   %-22s %.3f ns   %.2f times as fast\n", name, our_best, peer_name, peer_best,
           peer_best / our_best);
}

int main(void) {
#define COMPARE(name, function, arguments, low, high) compare(#name, name##_float, #function, name##_sleef, low, high);
    FUNCTIONS(COMPARE)
}
