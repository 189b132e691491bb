// Constant shuffles of 64 computed bytes compile, and agree with scalar code.
// COMPILE: --target=avx512skx-x64
// CHECK: vpshufb
// RUN: --target=avx512skx-x64
// RUN: --target=avx512skx-x64 -O0
// RUN: --target=avx512icl-x64
// RUN: --target=avx2-i8x32

uniform int8 first[programCount], second[programCount], got[programCount];

#define TEST(NAME, INDEX)                                                           \
    static noinline void NAME() {                                                   \
        int i = programIndex;                                                       \
        got[i] = shuffle((int8)(first[i] + second[i]), (INDEX) % programCount);     \
        uniform int wrong = 0;                                                      \
        for (uniform int i = 0; i < programCount; i++) {                            \
            uniform int from = (INDEX) % programCount;                              \
            wrong += got[i] != (uniform int8)(first[from] + second[from]);          \
        }                                                                           \
        print(#NAME ": % wrong\n", wrong);                                          \
    }

TEST(doubled, i / 2)
TEST(eightfold, (i + 1) / 8)
TEST(even_quads, i / 4 * 2)
TEST(doubled_runs, i / 16 * 8 + i % 8)
TEST(reversed, 63 - i)

export void run() {
    first[programIndex] = 3 * programIndex;
    second[programIndex] = programIndex ^ 5;
    doubled();
    eightfold();
    even_quads();
    doubled_runs();
    reversed();
}
