// Logic and masks
// provides: and or sign_extend any all none lanemask packmask __any __all __none __movmsk
// for each V: uniform varying

/// `&&` and `||` that evaluate both sides.
inline V bool and(V bool a, V bool b) { return AND(a, b); }
inline V bool or(V bool a, V bool b) { return OR(a, b); }

/// -1 for true and 0 for false.
inline V int32 sign_extend(V bool v) { return __builtin_select(v, (V int32)-1, (V int32)0); }

#if VARYING
/// Whether `v` holds in some, every or no active lane.
inline uniform bool any(bool v) { return __builtin_any(AND(ACTIVE, v)); }
inline uniform bool all(bool v) { return !__builtin_any(AND(ACTIVE, !v)); }
inline uniform bool none(bool v) { return !__builtin_any(AND(ACTIVE, v)); }

/// Bit i is set if lane i is active.
inline uniform uint64 lanemask() { return __builtin_ballot(ACTIVE); }

/// Bit i is set if lane i is active and `v` holds there.
inline uniform uint64 packmask(bool v) { return __builtin_ballot(AND(ACTIVE, v)); }

// Public code calls these internals of ispc, often on `__mask`. They read idle lanes too.
inline uniform bool __any(bool v) { return __builtin_any(v); }
inline uniform bool __all(bool v) { return __builtin_all(v); }
inline uniform bool __none(bool v) { return !__builtin_any(v); }
inline uniform uint64 __movmsk(bool v) { return __builtin_ballot(v); }
#endif
