// The cube root: a polynomial guess for the significand, refined by Newton's method.
// provides: __cbrt
// for each T: float double
// for each V: uniform varying

inline V T __cbrt(V T x) {
    V T e;
    V T f = __log_split(ABS(x), e);
    // |x| = rest * 2^(3 n), where `left`, the part of the exponent that stays in the rest, is -1, 0 or 1.
    V T n = MUL_ADD(e, REAL(0.3333333333333333), ROUNDER) - ROUNDER, left = MUL_ADD(n, -3, e);
    V T rest = (1 + f) * POWER_OF_TWO(left);
    V T p = POLY4(f, 0x1.5539c4p-2, -0x1.c88352p-4, 0x1.0cf9b4p-4, -0x1.38341p-5);
    V T root = MUL_ADD(p, f, 1) * POLY3(left, 1, 0.23311026, 0.02681079);
    root = MUL_ADD(rest / (root * root) - root, REAL(0.3333333333333333), root);
#if BITS == 64
    root = MUL_ADD(rest / (root * root) - root, REAL(0.3333333333333333), root);
#endif
    return SELECT(ABS(e) < INFINITE, COPY_SIGN(root * POWER_OF_TWO(n), x), x);
}
