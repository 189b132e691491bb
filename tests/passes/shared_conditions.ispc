// The guards for a condition grow with its size, not with the number of paths through it.
// COMPILE: --target=avx2-i32x8
// CHECK: maskmov

#define TWICE(x) x x
export void mark(uniform float a[], uniform int n) {
    foreach (i = 0 ... n) {
        bool p = i < n - 3, q = i > 2, c = i != 2, s = p & q & c;
        TWICE(TWICE(TWICE(TWICE(c = (c & p) & (c & q);))))
        TWICE(TWICE(c = (c & p) & (c & q);))
        if (s & c)
            a[i] = 1;
    }
}
