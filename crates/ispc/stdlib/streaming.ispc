// Streaming loads and stores
// provides: streaming_load streaming_load_uniform streaming_store
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double

/// `a[programIndex]` and `a[0]`, with the hint that the cache need not keep them.
inline T streaming_load(uniform T a[]) { return __builtin_stream_load(a + programIndex); }
inline uniform T streaming_load_uniform(uniform T a[]) { return __builtin_stream_load(a); }

/// Stores to the same places, with the same hint. `a` needs no more than the alignment of T.
inline void streaming_store(uniform T a[], T value) { __builtin_stream_store(a + programIndex, value); }
inline void streaming_store(uniform T a[], uniform T value) { __builtin_stream_store(a, value); }
