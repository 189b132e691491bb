// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx512skx-x16 -O2
#include "cases.isph"

template <typename T> noinline void check() {
    uniform T from[4 * programCount], to[4 * programCount];
    FOR(i, 4 * programCount) from[i] = i + zero;
    T a, b, c, d;
    aos_to_soa2(from, &a, &b);
    assert(a == 2 * programIndex && b == a + 1);
    soa_to_aos2(b, a, to);
    FOR(i, 2 * programCount) assert(to[i] == (i ^ 1));

    aos_to_soa4(from, &a, &b, &c, &d);
    assert(a == 4 * programIndex && b == a + 1 && c == a + 2 && d == a + 3);
    soa_to_aos4(d, c, b, a, to);
    FOR(i, 4 * programCount) assert(to[i] == (i ^ 3));

    // The mask does not count.
    if (programIndex == zero) {
        aos_to_soa3(from, &a, &b, &c);
        soa_to_aos3(a, b, c, to);
    }
    assert(a == 3 * programIndex && b == a + 1 && c == a + 2);
    FOR(i, 3 * programCount) assert(to[i] == i);
}

export void run() {
    check<int32>();
    check<int64>();
    check<float>();
    check<double>();
    print("done\n");
}
