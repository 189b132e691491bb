// RUN: --target=avx2-i32x8 -O2
// LINK: --target=neon-i32x4 -O2
#include "cases.isph"

template <typename T> noinline void check() {
    T v = SMALL(programIndex) + 1;
    FOR(mask, 4) {
        uniform T sum = 0, least = 100, greatest = 0;
        uniform T sums_before[programCount];
        FOR(lane, programCount) {
            sums_before[lane] = sum;
            if (IS_ON(mask, lane)) {
                uniform T value = SMALL(lane) + 1;
                sum += value;
                least = value < least ? value : least;
                greatest = value > greatest ? value : greatest;
            }
        }
        if (IS_ON(mask, programIndex)) {
            assert(reduce_add(v) == sum && reduce_min(v) == least && reduce_max(v) == greatest);
            assert(exclusive_scan_add(v) == sums_before[programIndex]);
            uniform T same = least;
            assert(reduce_equal(v, &same) == (least == greatest) && same == least);
        }
    }
}

static void check_bits() {
    int bit = 1 << (programIndex & 31);
    FOR(mask, 4) {
        uniform uint64 on = masks[mask] & (~0ull >> (64 - programCount));
        uint64 before = on & ((1ull << programIndex) - 1);
        if (IS_ON(mask, programIndex)) {
            assert(lanemask() == on && packmask(programIndex < 2) == (on & 3));
            assert(__movmsk(__mask) == on && __all(__mask) == (mask == 0) && __any(__mask) && !__none(__mask));
            assert(popcnt(programIndex >= 0) == popcnt((uniform int64)on));
            assert(all(IS_ON(mask, programIndex)) && none(!IS_ON(mask, programIndex)) && any(programIndex == 1));
            assert(exclusive_scan_or(bit) == (int)(before | (before >> 32)));
            assert(exclusive_scan_and(~bit) == ~exclusive_scan_or(bit));
        }
    }
}

export void run() {
    EACH_NUMBER(check);
    check_bits();
    print("done\n");
}
