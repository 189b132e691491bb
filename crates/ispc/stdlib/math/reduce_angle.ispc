// Takes multiples of pi or pi / 2 from an angle, keeping the relative accuracy of what is left.
// provides: __minus_turns __is_far_angle __reduce_to_quadrant
// for each T: float double
// for each V: uniform varying

// Whether x is too large for __minus_turns.
inline V bool __is_far_angle(V T x) {
#if __ABREAST_FMA
    return ABS(x) > PER_TYPE(0x1p+16, 0x1p+26);
#else
    return ABS(x) > PER_TYPE(0x1p+11, 0x1p+20);
#endif
}

// x - a - b with one rounding, where b is far less than a.
inline V T __minus_both(V T x, V T a, V T b) {
    V T rest = x - a;
    return rest - ((a - (x - rest)) + b);
}

// x - n * unit * pi, with pi in parts whose products with n do not round. All are positive, which keeps -0.
inline V T __minus_turns(V T x, V T n, uniform T unit) {
#if __ABREAST_FMA
    x = MUL_ADD(n, -unit * PER_TYPE(0x1.921fb4p+1, 0x1.921fb54442d18p+1d), x);
    x = MUL_ADD(n, -unit * PER_TYPE(0x1.4442dp-23, 0x1.1a62633145c06p-53d), x);
    return MUL_ADD(n, -unit * PER_TYPE(0x1.84698ap-47, 0x1.c1cd129024e09p-106d), x);
#elif BITS == 32
    x = x - n * (unit * 0x1.92p+1) - n * (unit * 0x1.fb4p-11);
    return __minus_both(x, n * (unit * 0x1.444p-23), n * (unit * 0x1.68c234p-38));
#else
    x -= n * (unit * 0x1.921fb544p+1d);
    x = __minus_both(x, n * (unit * 0x1.0b4611a6p-33d), n * (unit * 0x1.3198a2ep-68d));
    return x - n * (unit * 0x1.b839a252049c1p-103d);
#endif
}

// x - n * pi / 2 for the nearest n, whose two lowest bits are those of `quadrant`.
inline V T __reduce_to_quadrant(V T x, V INT &quadrant) {
    V T rounded = MUL_ADD(x, REAL(0x1.45f306dc9c883p-1), ROUNDER);
    V T r = __minus_turns(x, rounded - ROUNDER, 0.5);
    quadrant = TO_BITS(rounded);
    if (RARE(__is_far_angle(x))) {
        V INT count;
        r = __reduce_far_angle(x, 0.5d, 0.0d, count);
        quadrant = count;
    }
    return r;
}
