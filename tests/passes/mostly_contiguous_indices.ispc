// Indices that are contiguous in most gangs give each lane its own element in all of them. Each line counts the
// elements that differ from a uniform loop's.
#define N 150
uniform int data[4 * N], out[N];
uniform int count = N, period = 67, zero = 0;

#define PATTERN(label, index)                                  \
    {                                                          \
        foreach (i = 0 ... count)                              \
            out[i] = data[index];                              \
        uniform int wrong = 0;                                 \
        for (uniform int i = 0; i < count; i++)                \
            wrong += out[i] != data[index] ? 1 : 0;            \
        print(label ": %\n", wrong);                           \
    }

export void run() {
    for (uniform int i = 0; i < 4 * N; i++)
        data[i] = i * i + 1;
    PATTERN("clamped", clamp(i - 5, zero, count - 9));
    PATTERN("clamped and reversed", clamp(count - 4 - i, 2, count - 20));
    PATTERN("mirrored", i - 70 < 0 ? 70 - i : i - 70);
    PATTERN("wrapped", (i + 3) % period);
    PATTERN("rows", i / period * (period + 2) + i % period);
    PATTERN("below zero", 100 + (i - 80) % period);
    PATTERN("low bits", (i + 500) & 511);
    PATTERN("byte", (uint8)(i + 200));
    PATTERN("signed byte", 128 + (int8)(i + 20));
    PATTERN("unsigned", i < 3 ? 0u : (uint32)i - 3u);
    PATTERN("halved", (i + 1) >> 1);
    PATTERN("partner", i ^ 2);
    PATTERN("partner far off", (i ^ (64 + zero)) & 127);
    PATTERN("butterfly", (i >> 2 << 3) + (i & 3));
    PATTERN("butterfly of any span", ((i & ~(15 + zero)) << 1) + (i & (15 + zero)));
    PATTERN("blocks", i / 4 * 9 + i % 4);
    PATTERN("shifted by any count", i >> (5 + zero));

    uniform int sum = 0;
    for (int i = programIndex; i < count; i += programCount)
        out[i] = i;
    foreach (i = 0 ... count) {
        if ((uint32)(i - 10) >= (uint32)period)
            continue;
        out[i] += 1000;
    }
    for (uniform int i = 0; i < count; i++)
        sum += out[i] * (i + 1);
    print("bounds: %\n", sum);
}
