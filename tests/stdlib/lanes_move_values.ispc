// RUN: --target=sse4-i32x4 -O2
// RUN: --target=avx2-i32x16 -O2
#include "cases.isph"

template <typename T> noinline void check() {
    T v = programIndex + 1 + zero;
    T w = v + (T)64;
    for (uniform int offset = -programCount - 1; offset <= programCount + 1; offset += programCount / 2 + 1) {
        int lane = programIndex + offset;
        assert(rotate(v, offset) == (T)((lane & (programCount - 1)) + 1));
        assert(shift(v, offset) == (T)(lane >= 0 && lane < programCount ? lane + 1 : 0));
    }
    assert(broadcast(v, 2 + zero) == (T)3);
    assert(extract(insert(v, 1 + zero, (uniform T)9), 1) == (uniform T)9);
    int reversed = programCount - 1 - programIndex + zero;
    assert(shuffle(v, reversed) == (T)(reversed + 1));
    assert(shuffle(v, w, reversed + (programIndex & 1) * programCount) == (T)(reversed + 1 + (programIndex & 1) * 64));
}

export void run() {
    EACH_NUMBER(check);
    assert(extract(insert(programIndex < zero, 1, true), 1));
    print("done\n");
}
