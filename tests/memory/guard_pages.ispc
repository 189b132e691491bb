// Arrays that begin or end at an inaccessible page, at every length up to several gangs. guard_pages.c checks the results.
// LINK: --target=sse2-i32x4
// LINK: --target=avx2-i32x8
// LINK: --target=avx512skx-x16
// LINK: --target=neon-i32x4
// CHECK: none wrong

#define KERNELS(T)                                                                            \
    export void copy_##T(uniform T to[], uniform T from[], uniform int n) {                   \
        foreach (i = 0 ... n) to[i] = from[i] + 1;                                            \
    }                                                                                         \
    export void by_gangs_##T(uniform T to[], uniform T from[], uniform int n) {               \
        for (int i = programIndex; i < n; i += programCount) to[i] = from[i] + 1;             \
    }                                                                                         \
    export void reverse_##T(uniform T to[], uniform T from[], uniform int n) {                \
        foreach (i = 0 ... n) to[n - 1 - i] = from[n - 1 - i] + 1;                            \
    }                                                                                         \
    export void previous_##T(uniform T to[], uniform T from[], uniform int n) {               \
        foreach (i = 0 ... n + 1) if (i > 0) to[i - 1] = from[i - 1] + 1;                     \
    }                                                                                         \
    export void clamped_##T(uniform T to[], uniform T from[], uniform int n) {                \
        foreach (i = 0 ... n) to[i] = from[max(i - 2, 0)] + from[min(i + 2, n - 1)];          \
    }                                                                                         \
    export void halved_##T(uniform T to[], uniform T from[], uniform int n) {                 \
        foreach (i = 0 ... n) to[i] = from[i / 2] + from[n - 1 - i / 2];                      \
    }                                                                                         \
    export void small_table_##T(uniform T to[], uniform T from[], uniform int n) {            \
        foreach (i = 0 ... n) to[i] = from[i * 7 % n & 15];                                   \
    }                                                                                         \
    export void stretched_##T(uniform T to[], uniform T from[], uniform int n) {              \
        foreach (i = 0 ... n) to[i] = from[(int)(i * 0.75f)];                                 \
    }                                                                                         \
    export void packed_##T(uniform T to[], uniform T from[], uniform int n) {                 \
        uniform int count = 0;                                                                \
        foreach (i = 0 ... 2 * n) if (i % 2) count += packed_store_active(&to[count], from[i / 2]); \
    }                                                                                         \
    export void every_third_##T(uniform T to[], uniform T from[], uniform int n) {            \
        foreach (i = 0 ... (n + 2) / 3) to[3 * i] = from[3 * i] + 1;                          \
    }

KERNELS(uint8)
KERNELS(int16)
KERNELS(float)
KERNELS(int64)
