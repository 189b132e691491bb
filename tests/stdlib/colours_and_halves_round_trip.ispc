// RUN: --target=avx2-i32x8 --check
// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx2-i32x8 -O2
#include "cases.isph"

export void run() {
    foreach (code = zero ... 256)
        assert(float_to_srgb8(srgb8_to_float(code)) == code);
    float not_a_number = floatbits(0x7fc00000 + zero);
    assert(float_to_srgb8(not_a_number) == 0 && float_to_srgb8(2.0 + zero) == 255 && float_to_srgb8(0.6 + zero) == 203);
    assert(srgb8_to_float(-5 + zero) == 0 && srgb8_to_float(300 + zero) == 1);

    foreach (step = zero ... 0x7c00 / 31 + 1) {
        uint16 bits = step * 31 | (step & 1) << 15;
        assert((uint16)float_to_half(half_to_float(bits)) == bits);
    }
    assert(half_to_float((varying uint16)(1 + zero)) == 0x1p-24 && isnan(half_to_float(float_to_half(not_a_number))));
    assert(float_to_half((varying float)(65520 + zero)) == 0x7c00);
    print("done\n");
}
