// RUN: --target=avx2-i32x8 --check
// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx2-i32x8 -O2
#include "cases.isph"

// The numbers are those that ispc 1.31 gives.
export void run() {
    uniform RNGState one;
    seed_rng(&one, 0x12345678 + zero);
    assert(random(&one) == 269014037);
    assert(one.z1 == 1508178190 && one.z2 == 3010369987u && one.z3 == 1007229601 && one.z4 == 3331042937u);

    RNGState each;
    seed_rng(&each, (programIndex & 1) + zero);
    assert(intbits(frandom(&each) + 1) == ((programIndex & 1) == 0 ? 1069531176 : 1069502760));
    print("done\n");
}
