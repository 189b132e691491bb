// Copying and filling memory
// provides: memcpy memcpy64 memmove memmove64 memset memset64
// for each V: uniform varying

// The varying forms work one active lane at a time.
#if VARYING
#define EACH_LANE foreach_active (lane)
#define ONE IN_LANE
#else
#define EACH_LANE
#define ONE
#endif

/// Copies `count` bytes between places that do not overlap.
inline void memcpy(void *V dst, void *V src, V int32 count) { memcpy64(dst, src, (V int64)count); }
inline void memcpy64(void *V dst, void *V src, V int64 count) {
    EACH_LANE __builtin_copy_bytes(ONE(dst), ONE(src), ONE(count));
}

/// Copies `count` bytes between places that may overlap.
inline void memmove(void *V dst, void *V src, V int32 count) { memmove64(dst, src, (V int64)count); }
inline void memmove64(void *V dst, void *V src, V int64 count) {
    EACH_LANE __builtin_move_bytes(ONE(dst), ONE(src), ONE(count));
}

/// Sets `count` bytes to `value`.
inline void memset(void *V ptr, V int8 value, V int32 count) { memset64(ptr, value, (V int64)count); }
inline void memset64(void *V ptr, V int8 value, V int64 count) {
    EACH_LANE __builtin_fill_bytes(ONE(ptr), ONE(value), ONE(count));
}

#undef EACH_LANE
#undef ONE
