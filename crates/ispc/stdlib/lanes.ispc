// Moving values between lanes
// provides: extract insert broadcast rotate shift shuffle
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double

/// The value in lane `i`, and `x` with that lane replaced. Both also take `bool`.
inline uniform T extract(T x, uniform int i) { return __builtin_extract(x, i); }
inline T insert(T x, uniform int i, uniform T v) { return __builtin_insert(x, i, v); }

/// The value in lane `i`, in every lane.
inline T broadcast(T v, uniform int i) { return __builtin_extract(v, i); }

/// The value `offset` lanes further on, going round at the ends.
inline T rotate(T v, uniform int offset) { return __builtin_shuffle(v, (programIndex + offset) & (programCount - 1)); }

/// The value `offset` lanes further on, or 0 beyond the ends.
inline T shift(T v, uniform int offset) {
    int lane = programIndex + offset;
    return __builtin_select((uint32)lane < programCount, __builtin_shuffle(v, lane & (programCount - 1)), (T)0);
}

/// The value in lane `i` of `v`, or of `v0` followed by `v1`.
inline T shuffle(T v, int i) { return __builtin_shuffle(v, i); }
inline T shuffle(T v0, T v1, int i) { return __builtin_shuffle2(v0, v1, i); }

#if BITS == 64 && IS_FLOAT
inline uniform bool extract(bool x, uniform int i) { return __builtin_extract(x, i); }
inline bool insert(bool x, uniform int i, uniform bool v) { return __builtin_insert(x, i, v); }
#endif
