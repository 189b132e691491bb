// The length of a vector of two.
// provides: __hypot
// for each T: float double
// for each V: uniform varying

inline V T __hypot(V T a, V T b) {
    V T x = ABS(a), y = ABS(b), greater = SELECT(x > y, x, y);
    // A power of two keeps the squares from overflowing, and from losing their digits.
    uniform T far = PER_TYPE(0x1p+50, 0x1p+500d), step = PER_TYPE(0x1p+100, 0x1p+700d);
    V T scale = SELECT(greater > far, 1 / step, SELECT(greater < 1 / far, step, (V T)1));
    V T back = SELECT(greater > far, step, SELECT(greater < 1 / far, 1 / step, (V T)1));
    V T length = SQRT(MUL_ADD(x * scale, x * scale, (y * scale) * (y * scale))) * back;
    return SELECT(x == INFINITE | y == INFINITE, INFINITE, length);
}
