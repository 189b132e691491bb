// RUN: --target=avx2-i32x8 -O2
// LINK: --target=neon-i32x4 -O2
#include "cases.isph"

// The lanes act from the lowest up, through one pointer and through a pointer each.
#define CHECK(function, update)                                                                                \
    FOR(mask, 4) {                                                                                             \
        uniform T shared = 500, through_each = 500, old = 500, olds[programCount];                             \
        FOR(lane, programCount) {                                                                              \
            uniform T value = SMALL(lane) * 100;                                                               \
            olds[lane] = old;                                                                                  \
            old = IS_ON(mask, lane) ? update : old;                                                            \
        }                                                                                                      \
        if (IS_ON(mask, programIndex)) {                                                                       \
            T value = SMALL(programIndex) * 100;                                                               \
            assert(function(&shared, value) == olds[programIndex]);                                            \
            assert(function((uniform T *varying)&through_each, value) == olds[programIndex]);                  \
        }                                                                                                      \
        assert(shared == old && through_each == old);                                                          \
    }
#define CHECK_BOTH(name, update) CHECK(atomic_##name##_global, update) CHECK(atomic_##name##_local, update)

template <typename T> noinline void check_arithmetic() {
    CHECK_BOTH(add, old + value)
    CHECK_BOTH(subtract, old - value)
    CHECK_BOTH(min, min(old, value))
    CHECK_BOTH(max, max(old, value))
    CHECK_BOTH(swap, value)

    // Only lane 1 finds what it expects.
    uniform T global = 1, local = 1;
    T lane = programIndex, found = programIndex < 2 ? 1 : 101;
    assert(atomic_compare_exchange_global(&global, lane, lane + 100) == found && global == 101);
    assert(atomic_compare_exchange_local(&local, lane, lane + 100) == found && local == 101);
}

template <typename T> noinline void check_bitwise() {
    CHECK_BOTH(and, old & value)
    CHECK_BOTH(or, old | value)
    CHECK_BOTH(xor, old ^ value)
}

export void run() {
    check_arithmetic<int32>();
    check_arithmetic<uint64>();
    check_arithmetic<float>();
    check_bitwise<uint32>();

    uniform int first, second;
    void *uniform pointer = &first;
    assert(atomic_swap_global(&pointer, (void *uniform)&second) == (void *uniform)&first);
    assert(pointer == (void *uniform)&second);
    print("done\n");
}
