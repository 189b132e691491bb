// Strided accesses, gathers and scatters move the right bytes under any mask, write no others, and touch no page that
// no active lane touches. records.c sets up each trial and checks it.
// LINK: --target=sse2-i32x4
// LINK: --target=sse4-i32x8
// LINK: --target=avx2-i32x8
// LINK: --target=avx512skx-x16
// LINK: --target=neon-i32x4
// CHECK: none wrong

struct Trial {
    // Plane `m` holds member `m` of each lane's record.
    int64 planes[8][64];
    int indices[64];
    int8 is_on[64];
    void *records;
    // If not negative, just the lanes below this are on.
    int prefix;
};

// A stride of 0 stands for records of `length` elements at any indices.
extern "C" uniform Trial *uniform next_trial(uniform int width, uniform int bytes, uniform int stride,
                                             uniform int length, uniform int members, uniform int is_store);

#define EACH_MEMBER(DO, T) DO(T, 0) DO(T, 1) DO(T, 2) DO(T, 3) DO(T, 4) DO(T, 5) DO(T, 6) DO(T, 7)
#define PLANE(T, M) ((uniform T * uniform) trial->planes[M])[programIndex]
#define DECLARE(T, M) T member##M = 0;
#define LOAD(T, M) if (members >> M & 1) member##M = records[first + M];
#define STORE(T, M) if (members >> M & 1) records[first + M] = member##M;
#define TO_PLANE(T, M) if (members >> M & 1) PLANE(T, M) = member##M;
#define FROM_PLANE(T, M) T member##M = PLANE(T, M);

#define TRIALS(T, STRIDE, LENGTH, MEMBERS, IS_STORE, BEFORE, ACCESS, AFTER)                                    \
    while ((trial = next_trial(programCount, sizeof(uniform T), STRIDE, LENGTH, MEMBERS, IS_STORE)) != NULL) { \
        uniform T *uniform records = (uniform T * uniform) trial->records;                                     \
        int first = STRIDE != 0 ? STRIDE * programIndex : LENGTH * trial->indices[programIndex];               \
        BEFORE                                                                                                 \
        if (trial->prefix == programCount) {                                                                   \
            ACCESS                                                                                             \
        } else if (trial->prefix >= 0) {                                                                       \
            if (programIndex < trial->prefix) {                                                                \
                ACCESS                                                                                         \
            }                                                                                                  \
        } else if (trial->is_on[programIndex] != 0) {                                                          \
            ACCESS                                                                                             \
        }                                                                                                      \
        AFTER                                                                                                  \
    }

#define TEST(T, STRIDE, LENGTH, MEMBERS)                                                                               \
    {                                                                                                                  \
        const uniform int members = MEMBERS;                                                                           \
        uniform Trial *uniform trial;                                                                                  \
        TRIALS(T, STRIDE, LENGTH, MEMBERS, 0, EACH_MEMBER(DECLARE, T), EACH_MEMBER(LOAD, T), EACH_MEMBER(TO_PLANE, T)) \
        TRIALS(T, STRIDE, LENGTH, MEMBERS, 1, EACH_MEMBER(FROM_PLANE, T), EACH_MEMBER(STORE, T), )                     \
    }

static noinline void bytes() {
    TEST(int8, 1, 1, 0x1) TEST(int8, 3, 3, 0x7) TEST(int8, 4, 4, 0x5) TEST(int8, -2, 2, 0x3) TEST(int8, 0, 8, 0xbf)
}

static noinline void halves() {
    TEST(int16, -1, 1, 0x1) TEST(int16, 2, 2, 0x1) TEST(int16, 4, 4, 0xf) TEST(int16, 0, 3, 0x7)
}

static noinline void words() {
    TEST(float, 1, 1, 0x1) TEST(float, 2, 2, 0x2) TEST(float, 3, 3, 0x7) TEST(int, -4, 4, 0xf) TEST(float, 7, 7, 0x7d)
    TEST(int, 0, 1, 0x1) TEST(float, 0, 2, 0x3) TEST(float, 0, 8, 0x7f)
}

static noinline void double_words() { TEST(double, 3, 3, 0x7) TEST(int64, -2, 2, 0x1) TEST(double, 0, 3, 0x7) }

export void run() {
    bytes();
    halves();
    words();
    double_words();
}
