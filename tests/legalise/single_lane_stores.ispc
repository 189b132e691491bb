// A store of a narrowed value writes no more than its element where the mask is known to have one lane on.
// RUN: --target=avx512skx-x4
// RUN: --target=avx512skx-x16
// RUN: --target=avx512skx-x16 -O0
// RUN: --target=avx512icl-x32
// RUN: --target=avx512icl-x64
// RUN: --target=avx2-i32x8

#define ROOM 160

#define TEST(NAME, NARROW, WIDE, WRITTEN, STATEMENT)                                     \
    uniform NARROW NAME##_to[ROOM];                                                      \
    uniform WIDE NAME##_from[ROOM];                                                      \
    static noinline void NAME##_store(uniform NARROW to[], const uniform WIDE from[]) {  \
        STATEMENT;                                                                       \
    }                                                                                    \
    static void NAME() {                                                                 \
        for (uniform int i = 0; i < ROOM; i++) {                                         \
            NAME##_from[i] = -2;                                                         \
            NAME##_to[i] = 7;                                                            \
        }                                                                                \
        NAME##_store(NAME##_to, NAME##_from);                                            \
        uniform int wrong = 0;                                                           \
        for (uniform int i = 0; i < ROOM; i++)                                           \
            wrong += NAME##_to[i] != ((WRITTEN) ? -2 : 7);                               \
        print(#NAME ": % wrong\n", wrong);                                               \
    }

TEST(tail_of_bytes, int8, int32, i < 65, foreach (i = 0 ... 65) to[i] = from[i])
TEST(tail_of_halves, int16, int32, i < 49, foreach (i = 0 ... 49) to[i] = from[i])
TEST(tail_of_words, int32, int64, i < 17, foreach (i = 0 ... 17) to[i] = from[i])
TEST(saturated, int8, int16, i < 65, foreach (i = 0 ... 65) to[i] = clamp(from[i], (int16)-128, (int16)127))
TEST(one_lane, int8, int64, i == 2, if (programIndex == 2) to[programIndex] = from[programIndex])

export void run() {
    tail_of_bytes();
    tail_of_halves();
    tail_of_words();
    saturated();
    one_lane();
}
