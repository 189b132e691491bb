// Work from bytes to bytes agrees with scalar code, whether or not its lanes may change their order.
// RUN: --target=avx2-i32x8
// RUN: --target=avx2-i8x32
// RUN: --target=avx512skx-x16
// RUN: --target=avx512icl-x64
// RUN: --target=sse4-i8x16

#define COUNT 301
uniform uint8 first[3 * COUNT], second[COUNT], got[COUNT];
uniform int16 halves[COUNT], wide[COUNT];

// `STATEMENT` sets `result` from `a` and `b`, which are bytes of the type `T`.
#define TEST(NAME, T, STRIDE, STATEMENT)                                   \
    static noinline void NAME(uniform int n, uniform int k) {              \
        foreach (i = 0 ... n) {                                            \
            int a = (T)first[STRIDE * i], b = (T)second[i], result;        \
            STATEMENT;                                                     \
            got[i] = result;                                               \
        }                                                                  \
        uniform int wrong = 0;                                             \
        for (uniform int i = 0; i < n; i++) {                              \
            uniform int a = (T)first[STRIDE * i], b = (T)second[i], result; \
            uniform int16 before = wide[i];                                \
            STATEMENT;                                                     \
            wrong += got[i] != (uniform uint8)result || wide[i] != before; \
        }                                                                  \
        print(#NAME ": % wrong\n", wrong);                                 \
    }

TEST(weighted, uint8, 3, result = (66 * a + 129 * b + k) >> 8)
TEST(with_signs, int8, 1, result = (a * b >> 5) + abs(a - b) / 3)
TEST(chosen, uint8, 1, result = a * 3 > b + 100 ? a * b >> 7 : max(a - b, 9))
TEST(beside_halves, uint8, 1, result = (a * b + halves[i]) >> 8)
TEST(beside_the_index, uint8, 1, result = (a * b + (i & 255)) >> 8)
TEST(chosen_by_bytes, uint8, 1, result = first[i] < second[i] ? (a + b) >> 1 : a * b >> 8)
TEST(also_kept_wide, uint8, 1, wide[i] = a * b; result = a * b >> 8)
TEST(widened_again, uint8, 1, result = (uint8)(a * b >> 8) * a >> 8)

export void run() {
    for (uniform int i = 0; i < 3 * COUNT; i++) {
        first[i] = i * i * 7 + i / 3;
        second[i / 3] = i * 29 + 3;
        halves[i / 3] = i * 5;
    }
    weighted(COUNT, 128), with_signs(COUNT, 0), chosen(COUNT, 0), beside_halves(COUNT, 0), beside_the_index(COUNT, 0);
    chosen_by_bytes(COUNT, 0), also_kept_wide(COUNT, 0), widened_again(COUNT, 0);
}
