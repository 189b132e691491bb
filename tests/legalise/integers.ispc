// Division through floats, and arithmetic narrowed to 16 bits, agree with scalar code on edge values.
// RUN: --target=sse2-i32x4
// RUN: --target=avx2-i32x8
// RUN: --target=avx512skx-x16
// LINK: --target=neon-i32x4

#define COUNT 256
uniform uint32 state = 1;
uniform int32 words[COUNT];
uniform uint8 bytes[COUNT];
uniform int16 halves[COUNT];

static void fill() {
    for (uniform int i = 0; i < COUNT; i++) {
        state = state * 1664525 + 1013904223;
        uniform int32 near_a_power = (1u << (i / 8)) + i % 4 - 2;
        words[i] = i % 8 < 3 ? near_a_power : i % 8 < 6 ? -near_a_power : (uniform int32)state >> (i / 8);
        bytes[i] = i;
        halves[i] = words[i];
    }
}

// Evaluates an expression of `a`, which varies, and `b`, which is as `B` says, for every pair of inputs.
#define TEST(NAME, T, INPUTS, B, DEFINED, EXPRESSION)           \
    static noinline void NAME() {                               \
        uniform T got[COUNT];                                   \
        uniform int wrong = 0;                                  \
        for (uniform int j = 0; j < COUNT; j++) {               \
            foreach (i = 0 ... COUNT) {                         \
                T a = INPUTS[i], b = INPUTS[B];                 \
                if (DEFINED)                                    \
                    got[i] = EXPRESSION;                        \
            }                                                   \
            for (uniform int i = 0; i < COUNT; i++) {           \
                uniform T a = INPUTS[i], b = INPUTS[B];         \
                if (DEFINED)                                    \
                    wrong += got[i] != (uniform T)(EXPRESSION); \
            }                                                   \
        }                                                       \
        print(#NAME ": % wrong\n", wrong);                      \
    }

#define SAFE b != 0 && b != -1
TEST(signed_by_varying, int32, words, i ^ j, SAFE, a / b ^ a % b)
TEST(signed_by_uniform, int32, words, j, SAFE, a / b ^ a % b)
TEST(unsigned_by_varying, uint32, words, i ^ j, b != 0, a / b ^ a % b)
TEST(unsigned_by_uniform, uint32, words, j, b != 0, a / b ^ a % b)
TEST(small_by_uniform, int32, words, j, SAFE, (a >> 12) / b)
TEST(halves_by_varying, int16, halves, i ^ j, SAFE, a / b ^ a % b)
TEST(halves_by_uniform, uint16, halves, j, b != 0, a / b ^ a % b)
TEST(bytes_by_varying, uint8, bytes, i ^ j, b != 0, a / b ^ a % b)

TEST(low_bits, int32, bytes, i ^ j, true, (((-74 * a + 112 * b + 128) >> 8) + 128) & 255)
TEST(unsigned_range, int32, bytes, i ^ j, true, (a * b + 127) / 255 + max(a * b, 40000) + (a * b >> 3))
TEST(signed_range, int32, bytes, i ^ j, true, clamp((a - b) * 100 >> 2, -300, 300) + abs(a - 2 * b) + (a - b) / 7)
TEST(too_wide, int32, bytes, i ^ j, true, (a * b + 511 >> 1) + min(a * b - 1, 5) + (a - b) * 129)
TEST(partly_demanded, int32, halves, i ^ j, true, ((a + b) >> 1 & 0xffff) + (a * b >> 4 & 0xfff) + (a < b ? a : b + 1))

export void run() {
    fill();
    signed_by_varying(), signed_by_uniform(), unsigned_by_varying(), unsigned_by_uniform(), small_by_uniform();
    halves_by_varying(), halves_by_uniform(), bytes_by_varying();
    low_bits(), unsigned_range(), signed_range(), too_wide(), partly_demanded();
}
