// Pseudo-random numbers
// provides: RNGState seed_rng random frandom
// for each V: uniform varying

#if !VARYING
struct RNGState {
    uint32 z1, z2, z3, z4;
};
#endif

/// Starts the sequence that ispc gives for this seed. Lanes with the same seed get the same numbers.
inline void seed_rng(V RNGState *uniform state, V uint32 seed) {
    V uint32 halves_swapped = (seed << 16) | (seed >> 16);
    state->z1 = seed;
    state->z2 = seed ^ 0xbeeff00du;
    state->z3 = halves_swapped;
    state->z4 = ((halves_swapped & 0x00ff00ffu) << 8) | ((halves_swapped >> 8) & 0x00ff00ffu);
}

// One step of a Tausworthe generator with k bits of state and the parameters q and s.
#define STEP(z, k, q, s) (((z & (~0u << (32 - k))) << s) ^ (((z << q) ^ z) >> (k - s)))

/// The next 32 bits of L'Ecuyer's generator LFSR113.
inline V uint32 random(V RNGState *uniform state) {
    state->z1 = STEP(state->z1, 31, 6, 18);
    state->z2 = STEP(state->z2, 29, 2, 2);
    state->z3 = STEP(state->z3, 28, 13, 7);
    state->z4 = STEP(state->z4, 25, 3, 13);
    return state->z1 ^ state->z2 ^ state->z3 ^ state->z4;
}

/// The next number from 0 up to 1, in steps of 2^-23.
inline V float frandom(V RNGState *uniform state) {
    return __builtin_bit_cast(V float, (random(state) & 0x007fffffu) | 0x3f800000u) - 1;
}
