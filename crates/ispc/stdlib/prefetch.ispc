// Prefetching
// provides: prefetch_l1 prefetch_l2 prefetch_l3 prefetch_nt prefetchw_l1 prefetchw_l2 prefetchw_l3
// for each V: uniform varying

/// Starts to bring the memory at `ptr` into a level of the cache; `nt` is for data that is used once.
inline void prefetch_l1(const void *V ptr) { __builtin_prefetch(ptr, 3); }
inline void prefetch_l2(const void *V ptr) { __builtin_prefetch(ptr, 2); }
inline void prefetch_l3(const void *V ptr) { __builtin_prefetch(ptr, 1); }
inline void prefetch_nt(const void *V ptr) { __builtin_prefetch(ptr, 0); }

/// The same: only GPUs use the size.
inline void prefetch_l1(const void *V ptr, uniform int8 size) { prefetch_l1(ptr); }
inline void prefetch_l2(const void *V ptr, uniform int8 size) { prefetch_l2(ptr); }
inline void prefetch_l3(const void *V ptr, uniform int8 size) { prefetch_l3(ptr); }
inline void prefetch_nt(const void *V ptr, uniform int8 size) { prefetch_nt(ptr); }

/// The same for memory that will be written.
inline void prefetchw_l1(const void *V ptr) { __builtin_prefetch_for_write(ptr, 3); }
inline void prefetchw_l2(const void *V ptr) { __builtin_prefetch_for_write(ptr, 2); }
inline void prefetchw_l3(const void *V ptr) { __builtin_prefetch_for_write(ptr, 1); }
