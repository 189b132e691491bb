// Averages
// provides: avg_up avg_down
// for each T: int8 uint8 int16 uint16

/// `(a + b + 1) / 2`, without overflow.
inline T avg_up(T a, T b) {
#if IS_SIGNED
    return (T)(((int32)a + (int32)b + 1) / 2);
#else
    return (a | b) - ((a ^ b) >> 1);
#endif
}

/// `(a + b) / 2`, without overflow.
inline T avg_down(T a, T b) {
    T rounded_down = (a & b) + ((a ^ b) >> 1);
#if IS_SIGNED
    return rounded_down + ((a ^ b) & (T)((UINT)rounded_down >> (BITS - 1)));
#else
    return rounded_down;
#endif
}
