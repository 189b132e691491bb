#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int printf(const char *, ...);

typedef int8_t int8;
typedef int16_t int16;
typedef int32_t int32;
typedef int64_t int64;
typedef uint8_t uint8;
typedef uint16_t uint16;
typedef uint32_t uint32;
typedef uint64_t uint64;
typedef _Float16 float16;

#define uniform
#define varying
#define noinline
#define cif if
#define cfor for
#define cwhile while
#define cdo do
#define min(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
#define clamp(x, low, high) min(max(x, low), high)
#define select(condition, a, b) ((condition) ? (a) : (b))
#define intbits(x) ({ __auto_type x_ = (x); uint64 bits_ = 0; __builtin_memcpy(&bits_, &x_, sizeof x_); bits_; })

// These compute in double, and the cast around each call rounds to the same result as a narrower operation.
#define abs __builtin_fabs
#define sqrt __builtin_sqrt
#define floor __builtin_floor
#define ceil __builtin_ceil
#define trunc __builtin_trunc
#define round __builtin_rint
#define fmod __builtin_fmod
#define ldexp __builtin_ldexp
#define rcp(x) (1.0 / (x))

#define export
#define vec(T, N) __typeof__(T __attribute__((vector_size(sizeof(T) * (N > 4 ? 8 : N > 2 ? 4 : 2)))))
#define swizzle(v, ...) ({ __auto_type v_ = (v); __builtin_shufflevector(v_, v_, __VA_ARGS__); })
#define lesser(a, b) ({ \
    __auto_type l_ = (a); \
    __auto_type r_ = (b); \
    for (int k_ = 0; k_ < sizeof l_ / sizeof l_[0]; ++k_) l_[k_] = min(l_[k_], r_[k_]); \
    l_; })

static int programIndex, shown;
static int64 rows[256][programCount];

static void show(int64 value) { rows[shown++][programIndex] = value; }

static void run_each_lane(void (*kernel)(void)) {
    for (programIndex = 0; programIndex < programCount; ++programIndex) {
        shown = 0;
        kernel();
    }
    for (int row = 0; row < shown; ++row) {
        for (int lane = 0; lane < programCount; ++lane)
            printf("%c%lld", lane ? ',' : '[', (long long)rows[row][lane]);
        printf("]\n");
    }
}
