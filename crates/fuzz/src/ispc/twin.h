#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef int8_t int8;
typedef int16_t int16;
typedef int32_t int32;
typedef int64_t int64;
typedef uint8_t uint8;
typedef uint16_t uint16;
typedef uint32_t uint32;
typedef uint64_t uint64;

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
