// Products and clamped sums of halves agree with scalar arithmetic at the ends of their range.

#define COUNT 81
static const uniform int16 edges[9] = {-32768, -32767, -16384, -1, 0, 1, 16384, 32766, 32767};
static uniform int16 a[COUNT], b[COUNT], got[COUNT];

#define COMPARE(VALUE)                                                                                                 \
    {                                                                                                                  \
        foreach (i = 0 ... n) {                                                                                        \
            int x = a[i], y = b[i];                                                                                    \
            got[i] = (int16)(VALUE);                                                                                   \
        }                                                                                                              \
        uniform int wrong = 0;                                                                                         \
        for (uniform int i = 0; i < n; i++) {                                                                          \
            uniform int x = a[i], y = b[i];                                                                            \
            wrong += got[i] != (uniform int16)(VALUE);                                                                 \
        }                                                                                                              \
        print("% wrong, the first is %\n", wrong, got[0]);                                                             \
    }

static noinline void compare(uniform int n) {
    COMPARE((x * y + 0x4000) >> 15)
    COMPARE(((x * y + 0x4000) >> 15) / 2)
    COMPARE(clamp((x * y + 0x4000) >> 15, -32768, 32767))
    COMPARE((x * y) >> 16)
    COMPARE((x & 0xffffu) * (y & 0xffffu) >> 16)
    COMPARE(clamp(x + y, -32768, 32767))
    COMPARE(clamp(x - y - 1, -1000, 1000))
    COMPARE(min(x + y, 100) / 2)
}

export void run() {
    for (uniform int i = 0; i < COUNT; i++) {
        a[i] = edges[i % 9];
        b[i] = edges[i / 9];
    }
    compare(COUNT);
}
