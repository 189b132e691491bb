// Reductions
// provides: reduce_add reduce_min reduce_max reduce_equal
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double

/// The sum over the active lanes. Integers wrap.
inline uniform T reduce_add(T x) {
#if IS_FLOAT
    return __builtin_reduce_fadd(WHERE_ACTIVE(x, 0));
#else
    return __builtin_reduce_add(WHERE_ACTIVE(x, 0));
#endif
}

/// The least and the greatest value in an active lane.
inline uniform T reduce_min(T x) { return BY_KIND(reduce_, min)(WHERE_ACTIVE(x, GREATEST)); }
inline uniform T reduce_max(T x) { return BY_KIND(reduce_, max)(WHERE_ACTIVE(x, LEAST)); }

/// Whether all active lanes hold the same value. If so, it is stored in `*value`.
inline uniform bool reduce_equal(T x, uniform T *uniform value) {
    uniform T first = __builtin_extract(x, (uniform int)__builtin_trailing_zeros(__builtin_ballot(ACTIVE)));
    if (!all(x == first))
        return false;
    *value = first;
    return true;
}

inline uniform bool reduce_equal(T x) {
    uniform T value;
    return reduce_equal(x, &value);
}
