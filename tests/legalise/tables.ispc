// Look-ups in small tables, and small arrays that each lane indexes in its own way, agree with scalar code.
// RUN: --target=sse2-i32x4
// RUN: --target=sse4-i32x4
// RUN: --target=avx2-i32x8
// RUN: --target=avx2-i32x16
// RUN: --target=avx512skx-x16
// RUN: --target=avx512icl-x32
// LINK: --target=neon-i32x4

uniform uint32 state = 1;
uniform int choices[programCount], wrong = 0;

static noinline void choose(uniform int limit) {
    for (uniform int i = 0; i < programCount; i++) {
        state = state * 1664525 + 1013904223;
        choices[i] = (state >> 16) % limit;
    }
}

// The table lies between other members, and is indexed from its middle.
#define TABLE(T, LENGTH, STEP)                                            \
    struct Table_##T##_##LENGTH { T before[3], entries[LENGTH * STEP]; }; \
    static uniform Table_##T##_##LENGTH T##_##LENGTH;                     \
    static noinline void look_up_##T##_##LENGTH() {                       \
        uniform T found[programCount];                                    \
        for (uniform int i = 0; i < LENGTH * STEP; i++)                   \
            T##_##LENGTH.entries[i] = state + 3 * i;                      \
        choose(LENGTH);                                                   \
        uniform T *uniform middle = &T##_##LENGTH.entries[2 * STEP];      \
        found[programIndex] = middle[STEP * (choices[programIndex] - 2)]; \
        for (uniform int i = 0; i < programCount; i++)                    \
            wrong += found[i] != T##_##LENGTH.entries[STEP * choices[i]]; \
    }

TABLE(int8, 13, 1) TABLE(int8, 50, 2) TABLE(int16, 20, 1) TABLE(float, 5, 1) TABLE(float, 7, 3) TABLE(double, 5, 1)

// Lanes that are off hold an index far outside the array.
#define OWN_ARRAY(T, LENGTH)                                                                           \
    static noinline void count_##T##_##LENGTH() {                                                      \
        T pairs[LENGTH][2];                                                                            \
        uniform T expected[LENGTH][programCount];                                                      \
        for (uniform int k = 0; k < LENGTH; k++)                                                       \
            pairs[k][0] = pairs[k][1] = expected[k][programIndex] = k + programIndex;                  \
        for (uniform int round = 0; round < 9; round++) {                                              \
            choose(LENGTH + 1);                                                                        \
            int choice = choices[programIndex] < LENGTH ? choices[programIndex] : 1 << 20;             \
            if (choice < LENGTH)                                                                       \
                pairs[choice][1] += round;                                                             \
            for (uniform int i = 0; i < programCount; i++)                                             \
                if (choices[i] < LENGTH)                                                               \
                    expected[choices[i]][i] += round;                                                  \
        }                                                                                              \
        for (uniform int k = 0; k < LENGTH; k++)                                                       \
            wrong += any(pairs[k][0] != k + programIndex || pairs[k][1] != expected[k][programIndex]); \
    }

OWN_ARRAY(int8, 3) OWN_ARRAY(float, 3) OWN_ARRAY(float, 6) OWN_ARRAY(int64, 2) OWN_ARRAY(int16, 99)

export void run() {
    for (uniform int round = 0; round < 50; round++) {
        look_up_int8_13(), look_up_int8_50(), look_up_int16_20();
        look_up_float_5(), look_up_float_7(), look_up_double_5();
        count_int8_3(), count_float_3(), count_float_6(), count_int64_2(), count_int16_99();
    }
    print("% wrong\n", wrong);
}
