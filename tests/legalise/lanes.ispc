// Shuffles by varying indices, packed stores and packed loads agree with scalar code, for each size of element.
// RUN: --target=sse2-i32x4
// RUN: --target=sse4-i8x16
// RUN: --target=avx1-i32x8
// RUN: --target=avx2-i32x8
// RUN: --target=avx2-i32x16
// RUN: --target=avx512skx-x4
// RUN: --target=avx512skx-x32
// RUN: --target=avx512icl-x64
// LINK: --target=neon-i32x8

uniform uint32 state = 1;

static noinline uniform int next() {
    state = state * 1664525 + 1013904223;
    return state >> 16;
}

template <typename T> noinline uniform int wrong_shuffles() {
    uniform T table[2 * programCount], one[programCount], two[programCount];
    uniform int indices[programCount], wrong = 0;
    for (uniform int i = 0; i < 2 * programCount; i++) {
        table[i] = next();
        indices[i / 2] = next() % (2 * programCount);
    }
    T low = table[programIndex], high = table[programCount + programIndex];
    one[programIndex] = shuffle(low, indices[programIndex] / 2);
    two[programIndex] = shuffle(low, high, indices[programIndex]);
#pragma nounroll
    for (uniform int i = 0; i < programCount; i++)
        wrong += one[i] != table[indices[i] / 2] || two[i] != table[indices[i]];
    return wrong;
}

template <typename T> noinline uniform int wrong_packing(uniform int density) {
    uniform T values[programCount], packed[programCount + 1], unpacked[programCount];
    uniform int is_on[programCount], stored = 0, count = 0, wrong = 0;
#pragma nounroll
    for (uniform int i = 0; i < programCount; i++) {
        values[i] = next();
        is_on[i] = next() % 4 < density;
        packed[i] = packed[i + 1] = 77;
    }
    T spread = 55;
    if (is_on[programIndex] != 0) {
        stored = packed_store_active(packed, values[programIndex]);
        packed_load_active(values, &spread);
    }
    unpacked[programIndex] = spread;
#pragma nounroll
    for (uniform int i = 0; i < programCount; i++) {
        wrong += is_on[i] != 0 ? packed[count] != values[i] || unpacked[i] != values[count] : unpacked[i] != 55;
        count += is_on[i];
    }
    return stored == count && packed[count] == 77 ? wrong : wrong + 1;
}

#define TEST(T)                                                               \
    {                                                                         \
        uniform int shuffles = 0, packing = 0;                                \
        for (uniform int round = 0; round < 200; round++) {                   \
            shuffles += wrong_shuffles<T>();                                  \
            packing += wrong_packing<T>(round % 5);                           \
        }                                                                     \
        print(#T ": % wrong shuffles, % wrong packing\n", shuffles, packing); \
    }

export void run() { TEST(int8) TEST(int16) TEST(float) TEST(int64) }
