// Atomic operations
// provides: atomic_NAME_global atomic_NAME_local
// one unit for each NAME: add subtract min max and or xor swap
// for each T: int32 uint32 int64 uint64 float double

#define atomic_NAME_global JOIN(JOIN(atomic_, NAME), _global)
#define atomic_NAME_local JOIN(JOIN(atomic_, NAME), _local)

// For each operation: its builtin, and its meaning.
#define ATOMIC JOIN(ATOMIC_, NAME)
#define ATOMIC_add BY_KIND(atomic_, add)
#define ATOMIC_subtract BY_KIND(atomic_, sub)
#define ATOMIC_min BY_KIND(atomic_, min)
#define ATOMIC_max BY_KIND(atomic_, max)
#define ATOMIC_and __builtin_atomic_and
#define ATOMIC_or __builtin_atomic_or
#define ATOMIC_xor __builtin_atomic_xor
#define ATOMIC_swap __builtin_atomic_swap
#define __builtin_atomic_sadd __builtin_atomic_add
#define __builtin_atomic_uadd __builtin_atomic_add
#define __builtin_atomic_ssub __builtin_atomic_sub
#define __builtin_atomic_usub __builtin_atomic_sub

#define UPDATE JOIN(UPDATE_, NAME)
#define UPDATE_add(a, b) ((a) + (b))
#define UPDATE_subtract(a, b) ((a) - (b))
#define UPDATE_min BY_KIND(, min)
#define UPDATE_max BY_KIND(, max)
#define UPDATE_and(a, b) ((a) & (b))
#define UPDATE_or(a, b) ((a) | (b))
#define UPDATE_xor(a, b) ((a) ^ (b))
#define UPDATE_swap(a, b) (b)

// Integer operands are first merged across the gang, so that memory is updated once.
#define MERGE JOIN(__scan_, NAME)
#define __scan_subtract __scan_add

#define IS_BITWISE_and 1
#define IS_BITWISE_or 1
#define IS_BITWISE_xor 1
#define IS_SWAP_swap 1

#if !(IS_FLOAT && JOIN(IS_BITWISE_, NAME))
/// Updates `*ptr` once, as one step for all threads, and gives what it held. The bitwise operations take only
/// integers, and `swap` also takes `void *`.
inline uniform T atomic_NAME_global(uniform T *uniform ptr, uniform T value) { return ATOMIC(ptr, value); }

/// The same once for each active lane.
inline T atomic_NAME_global(uniform T *varying ptr, T value) { return ATOMIC(ptr, value); }
inline T atomic_NAME_global(uniform T *uniform ptr, T value) {
#if IS_FLOAT || JOIN(IS_SWAP_, NAME)
    return ATOMIC(ptr, value);
#else
    uniform T total;
    T before = MERGE(value, total);
    return UPDATE((T)ATOMIC(ptr, total), before);
#endif
}

/// The local forms keep the lanes of one gang apart, but not threads.
inline uniform T atomic_NAME_local(uniform T *uniform ptr, uniform T value) {
    uniform T old = *ptr;
    *ptr = UPDATE(old, value);
    return old;
}

inline T atomic_NAME_local(uniform T *varying ptr, T value) {
    T old = 0;
    foreach_active (lane)
        old = atomic_NAME_local(IN_LANE(ptr), IN_LANE(value));
    return old;
}

inline T atomic_NAME_local(uniform T *uniform ptr, T value) {
#if IS_FLOAT || JOIN(IS_SWAP_, NAME)
    uniform uint64 lanes = lanemask();
    uniform T current = *ptr;
    T old = 0;
#pragma unroll
    for (uniform int lane = 0; lane < programCount; ++lane) {
        old = __builtin_insert(old, lane, current);
        current = __builtin_select((lanes >> lane & 1) != 0, UPDATE(current, IN_LANE(value)), current);
    }
    *ptr = current;
    return old;
#else
    uniform T total;
    T before = MERGE(value, total);
    return UPDATE((T)atomic_NAME_local(ptr, total), before);
#endif
}
#endif
