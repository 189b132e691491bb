// RUN: --target=avx2-i32x8 --check
// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx2-i32x8 -O2
#include "cases.isph"
#include <short_vec.isph>

export void run() {
    float<3> v = {programIndex + 0.5, -4 + zero, 9}, low = {0, 0, 0}, high = {100, 5, 5};
    float<3> roots = sqrt(abs(v)), clamped = clamp(v, low, high), floors = floor(v);
    assert(roots.y == 2 && roots.z == 3 && floors.x == programIndex);
    assert(clamped.x == v.x && clamped.y == 0 && clamped.z == 5);
    bool<3> is_nan = isnan(sqrt(v));
    assert(!is_nan.x && is_nan.y);

    uniform int<2> a = {1 + zero, 8}, b = {5, 2};
    uniform int<2> least = min(a, b), greatest = select<int, 2>(a > b, a, b);
    assert(least.x == 1 && least.y == 2 && greatest.x == 5 && greatest.y == 8);
    print("done\n");
}
