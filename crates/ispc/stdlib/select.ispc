// Selection
// provides: select
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double

/// `t` where `cond` holds and `f` elsewhere. Unlike `?:`, it evaluates both. As in ispc, there is no uniform form
/// for unsigned types.
inline T select(bool cond, T t, T f) { return __builtin_select(cond, t, f); }
inline T select(uniform bool cond, T t, T f) { return __builtin_select(cond, t, f); }
#if IS_SIGNED || IS_FLOAT
inline uniform T select(uniform bool cond, uniform T t, uniform T f) { return __builtin_select(cond, t, f); }
#endif
