// Packed loads and stores
// provides: packed_load_active packed_store_active packed_store_active2
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double

inline uniform int __store_packed(bool chosen, uniform T a[], T value) {
    __builtin_compress_store(a, value, chosen);
    return (uniform int)__builtin_popcount(__builtin_ballot(chosen));
}

/// Stores the values of the active lanes side by side, and gives their number. Neither writes beyond them.
inline uniform int packed_store_active(uniform T a[], T value) { return __store_packed(ACTIVE, a, value); }
inline uniform int packed_store_active2(uniform T a[], T value) { return __store_packed(ACTIVE, a, value); }

#if IS_SIGNED && BITS >= 32
/// The same for the lanes in which `active` holds. T is `int32` or `int64`.
inline uniform int packed_store_active(bool active, uniform T a[], T value) {
    return __store_packed(AND(ACTIVE, active), a, value);
}
#endif

/// Loads one value of `a` for each active lane, and gives their number.
inline uniform int packed_load_active(uniform T a[], varying T *uniform value) {
    uniform int count = popcnt((varying bool)true);
    T packed = 0;
    unmasked {
        if (programIndex < count)
            packed = a[programIndex];
    }
    *value = __builtin_expand(packed, ACTIVE);
    return count;
}
