// RUN: --target=avx2-i32x8 --check
// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx2-i32x8 -O2
#include "cases.isph"

template <typename T> noinline void check(uniform T least) {
    T nought = zero, one = 1 + zero;
    assert(cos(nought) == 1 && sin(one * (T)1.5707963267948966d) == 1 && exp(nought) == 1 && log(one) == 0);
    assert(pow(one * 2, one * 10) == 1024 && pow(one * 10, one * 2) == 100 && pow(one * -3, one * 3) == -27);
    assert(cbrt(one * -27) == -3 && erfc(nought) == 1 && cosh(nought) == 1 && acos(one) == 0);
    assert(isinf(rcp(nought)) && isinf(rsqrt(nought)) && rsqrt(one / nought) == 0 && isnan(rsqrt(-one)));
    assert(abs(rsqrt(one * 3) * sqrt(one * 3) - 1) < 5e-7);
    assert(round(one * 2.5) == 2 && round(one * -3.5) == -4 && floor(one * -0.5) == -1 && trunc(one * -1.5) == -1);
    assert(clamp(nought / nought, nought, one) == 0 && min(nought / nought, one) == 1);

    int exponent;
    assert(frexp(one * -12, &exponent) == -0.75 && exponent == 4);
    assert(frexp(nought, &exponent) == 0 && exponent == 0);
    assert(frexp(one * least, &exponent) == 0.5 && ldexp(one * 0.5, exponent) == least);
}

export void run() {
    check<float>(floatbits(1));
    check<double>(doublebits(1));

    // Near a peak, the error never carries a result past 1.
    foreach (step = zero ... 4096)
        assert(sin(floatbits(0x3fc90fdb - 2048 + step)) <= 1);

    float16 half = 0.5f16 + (float16)zero;
    assert(intbits(sin(half)) == 0x37ac && intbits(exp(half)) == 0x3e98 && pow(half, 2.0f16) == 0.25f16);
    print("done\n");
}
