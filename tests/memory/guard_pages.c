#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef uint8_t uint8;
typedef int16_t int16;
typedef int64_t int64;

enum { LONGEST = 140, UNTOUCHED = 99 };

static long page_bytes;
static char *to_page, *from_page;

static char *guarded_page(void) {
    char *pages = mmap(NULL, 3 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page_bytes, page_bytes, PROT_READ | PROT_WRITE);
    return pages + page_bytes;
}

/* Every element of the page is checked, so that a store beside the array is found too. */
#define CHECK(kernel, T, expected)                                                      \
    for (int trial = 0; trial < 2 * LONGEST; trial++) {                                 \
        void kernel##_##T(T *, T *, int);                                               \
        int n = trial / 2, count = page_bytes / sizeof(T), start = trial % 2 * (count - n); \
        T *to = (T *)to_page + start, *from = (T *)from_page + start;                   \
        for (int i = -start; i < count - start; i++) to[i] = UNTOUCHED, from[i] = i & 31; \
        kernel##_##T(to, from, n);                                                      \
        for (int i = -start; i < count - start; i++)                                    \
            if (to[i] != (i >= 0 && i < n ? (expected) : UNTOUCHED))                    \
                return printf(#kernel "_" #T ": element %d of %d is wrong\n", i, n);    \
    }

#define CHECK_ALL(T)                                                                    \
    CHECK(copy, T, from[i] + 1)                                                         \
    CHECK(by_gangs, T, from[i] + 1)                                                     \
    CHECK(reverse, T, from[i] + 1)                                                      \
    CHECK(previous, T, from[i] + 1)                                                     \
    CHECK(clamped, T, from[i < 2 ? 0 : i - 2] + from[i + 2 < n ? i + 2 : n - 1])        \
    CHECK(halved, T, from[i / 2] + from[n - 1 - i / 2])                                 \
    CHECK(small_table, T, from[i * 7 % n & 15])                                         \
    CHECK(stretched, T, from[i * 3 / 4])                                                \
    CHECK(packed, T, from[i])                                                           \
    CHECK(every_third, T, i % 3 ? UNTOUCHED : from[i] + 1)

int main(void) {
    page_bytes = sysconf(_SC_PAGESIZE);
    to_page = guarded_page();
    from_page = guarded_page();
    CHECK_ALL(uint8)
    CHECK_ALL(int16)
    CHECK_ALL(float)
    CHECK_ALL(int64)
    puts("none wrong");
    return 0;
}
