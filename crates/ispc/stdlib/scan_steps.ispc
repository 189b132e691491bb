// Scans in a logarithmic number of steps, for exclusive_scan_* and the atomic operations.
// provides: __scan_NAME
// one unit for each NAME: add min max and or xor
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double

#define COMBINE JOIN(COMBINE_, NAME)
#define COMBINE_add(a, b) ((a) + (b))
#define COMBINE_min BY_KIND(, min)
#define COMBINE_max BY_KIND(, max)
#define COMBINE_and __builtin_and
#define COMBINE_or __builtin_or
#define COMBINE_xor __builtin_xor

#define NEUTRAL ((varying T)JOIN(NEUTRAL_, NAME))
#define NEUTRAL_add 0
#define NEUTRAL_min GREATEST
#define NEUTRAL_max LEAST
#define NEUTRAL_and -1
#define NEUTRAL_or 0
#define NEUTRAL_xor 0

#define TAKES_FLOATS_add 1

// x from `distance` lanes before.
#define EARLIER(x, distance) __builtin_shuffle2(NEUTRAL, x, programIndex + (programCount - distance))

#if !IS_FLOAT || JOIN(TAKES_FLOATS_, NAME)
// Combines the active lanes before each lane, and all the active lanes into `total`.
inline T JOIN(__scan_, NAME)(T v, uniform T &total) {
    T so_far = WHERE_ACTIVE(v, NEUTRAL);
    unmasked {
#pragma unroll
        for (uniform int distance = 1; distance < programCount; distance *= 2)
            so_far = COMBINE(EARLIER(so_far, distance), so_far);
    }
    total = __builtin_extract(so_far, programCount - 1);
    return EARLIER(so_far, 1);
}
#endif
