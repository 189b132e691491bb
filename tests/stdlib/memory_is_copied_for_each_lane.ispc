// RUN: --target=avx2-i32x8 --check
// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx2-i32x8 -O2
#include "cases.isph"

export void run() {
    uniform int8 rows[programCount][8], copies[programCount][8];
    memset(rows, 1, 8 * programCount);
    memset64(copies, 2, 8 * programCount);
    if (IS_ON(1, programIndex)) {
        memset(&rows[programIndex][0], (int8)programIndex, 2);
        memmove(&rows[programIndex][1], &rows[programIndex][0], 4);
        memcpy(&copies[programIndex][0], &rows[programIndex][0], 4);
    }
    FOR(lane, programCount) FOR(i, 8)
        assert(copies[lane][i] == (!IS_ON(1, lane) || i >= 4 ? 2 : i < 3 ? lane : 1));

    uniform float values[programCount];
    values[programIndex] = programIndex;
    prefetch_l1(values);
    prefetchw_l2(&values[programIndex]);
    streaming_store(values, streaming_load_uniform(values + 1) + 6);
    memory_barrier();
    assert(values[0] == 7);
    print("done\n");
}
