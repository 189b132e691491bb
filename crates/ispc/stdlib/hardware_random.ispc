// Random numbers from the processor
// provides: rdrand
// for each T: int16 int32 int64 float

/// Stores random bits, or a `float` from 0 up to 1, and gives true. Gives false if the processor has none ready,
/// and always on targets without the instruction: those before AVX2, and NEON.
inline uniform bool rdrand(uniform T *uniform ptr) {
    // Each draw is negative if it failed, and otherwise holds 32 random bits.
    uniform int64 draw = __builtin_hardware_random();
    if (draw < 0)
        return false;
#if IS_FLOAT
    *ptr = (uniform int32)(draw >> 8) * 0x1p-24;
#elif BITS == 64
    uniform int64 high = __builtin_hardware_random();
    if (high < 0)
        return false;
    *ptr = draw | (high << 32);
#else
    *ptr = (uniform T)draw;
#endif
    return true;
}

/// The same for each active lane.
inline bool rdrand(uniform T *varying ptr) {
    bool is_stored = false;
    foreach_active (lane)
        is_stored = rdrand(IN_LANE(ptr));
    return is_stored;
}

inline bool rdrand(varying T *uniform ptr) { return rdrand((uniform T *uniform)ptr + programIndex); }
