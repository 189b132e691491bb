// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx512skx-x16 -O2
#include "cases.isph"

template <typename T> noinline void check() {
    FOR(mask, 4) {
        uniform T memory[programCount + 1];
        FOR(i, programCount + 1) memory[i] = 99;
        T v = programIndex, loaded = 77;
        uniform int stored_count, loaded_count, count = 0;
        if (IS_ON(mask, programIndex)) {
            stored_count = packed_store_active(memory, v);
            loaded_count = packed_load_active(memory, &loaded);
        }
        FOR(lane, programCount) {
            if (IS_ON(mask, lane))
                assert(memory[count++] == (uniform T)lane);
        }
        assert(stored_count == count && loaded_count == count && memory[count] == (uniform T)99);
        assert(loaded == (IS_ON(mask, programIndex) ? v : (T)77));
    }
}

export void run() {
    EACH_NUMBER(check);
    print("done\n");
}
