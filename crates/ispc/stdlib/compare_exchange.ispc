// Atomic compare and exchange
// provides: atomic_compare_exchange_global atomic_compare_exchange_local
// for each T: int32 uint32 int64 uint64 float double

/// Stores `update` if `*ptr` has the bits of `expected`, and gives what it held. Also for `void *`.
inline uniform T atomic_compare_exchange_global(uniform T *uniform ptr, uniform T expected, uniform T update) {
    return __builtin_atomic_compare_exchange(ptr, expected, update);
}

/// The same once for each active lane.
inline T atomic_compare_exchange_global(uniform T *varying ptr, T expected, T update) {
    return __builtin_atomic_compare_exchange(ptr, expected, update);
}

inline T atomic_compare_exchange_global(uniform T *uniform ptr, T expected, T update) {
    return __builtin_atomic_compare_exchange(ptr, expected, update);
}

/// The local forms compare with `==`, and keep the lanes of one gang apart, but not threads.
inline uniform T atomic_compare_exchange_local(uniform T *uniform ptr, uniform T expected, uniform T update) {
    uniform T old = *ptr;
    if (old == expected)
        *ptr = update;
    return old;
}

inline T atomic_compare_exchange_local(uniform T *varying ptr, T expected, T update) {
    T old = 0;
    foreach_active (lane)
        old = atomic_compare_exchange_local(IN_LANE(ptr), IN_LANE(expected), IN_LANE(update));
    return old;
}

inline T atomic_compare_exchange_local(uniform T *uniform ptr, T expected, T update) {
    return atomic_compare_exchange_local((uniform T *varying)ptr, expected, update);
}
