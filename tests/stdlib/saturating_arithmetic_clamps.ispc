// RUN: --target=sse4-i32x4 -O2
// RUN: --target=avx2-i32x16 -O2
#include "cases.isph"

// Doubles hold every result that does not saturate, up to 32 bits.
template <typename T> noinline void check(uniform double least, uniform double greatest) {
    uniform double edges[] = {least, least + 1, least / 2, 0, 1, 2, 11, greatest - 1, greatest, least < 0 ? -1 : 3};
    foreach (i = zero ... 100) {
        T a = (int64)edges[i / 10], b = (int64)edges[i % 10];
        double x = a, y = b;
        assert(saturating_add(a, b) == clamp(x + y, least, greatest));
        assert(saturating_sub(a, b) == clamp(x - y, least, greatest));
        assert(saturating_mul(a, b) == clamp(x * y, least, greatest));
        if (y != 0)
            assert(saturating_div(a, b) == clamp(trunc(x / y), least, greatest));
    }
}

template <typename T> noinline void check_averages(uniform int least, uniform int greatest) {
    uniform int edges[] = {least, least + 1, 0, 1, 2, greatest - 1, greatest, least < 0 ? -3 : 3};
    foreach (i = zero ... 64) {
        int a = edges[i / 8], b = edges[i % 8];
        assert(avg_up((T)a, (T)b) == (a + b + 1) / 2 && avg_down((T)a, (T)b) == (a + b) / 2);
    }
}

export void run() {
    check<int8>(-128, 127);
    check<uint8>(0, 255);
    check<int16>(-32768, 32767);
    check<uint16>(0, 65535);
    check<int32>(-0x1p+31d, 0x1p+31d - 1);
    check<uint32>(0, 0x1p+32d - 1);
    check_averages<int8>(-128, 127);
    check_averages<uint8>(0, 255);
    check_averages<int16>(-32768, 32767);
    check_averages<uint16>(0, 65535);

    int64 root = (1ll << 32) + zero, least = INT64_MIN + zero;
    assert(saturating_mul(root, root) == INT64_MAX && saturating_mul(root, -root) == INT64_MIN);
    assert(saturating_mul(root / 4, -root) == -(1ll << 62) && saturating_div(least, (int64)-1) == INT64_MAX);
    assert(saturating_mul((uint64)root, (uint64)root) == UINT64_MAX);
    print("done\n");
}
