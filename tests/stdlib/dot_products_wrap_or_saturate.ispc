// RUN: --target=avx2-i32x8 -O2
// LINK: --target=neon-i32x4 -O2
#include "cases.isph"

// The sum is exact in 64 bits.
#define CHECK(function, A, B, SUM, bits, least, greatest)                                                      \
    {                                                                                                          \
        int64 exact = (SUM)acc;                                                                                \
        FOR(part, 32 / bits) exact += (int64)(A)(a >> (part * bits)) * (int64)(B)(b >> (part * bits));         \
        assert(function(a, b, (SUM)acc) == (SUM)exact);                                                        \
        assert(function##_sat(a, b, (SUM)acc) == clamp(exact, (int64)least, (int64)greatest));                 \
    }

export void run() {
    uniform uint32 edges[] = {0, 0x01020304, 0x7f7f7f7f, 0x80808080, 0x80008000, 0x7fffffff, 0x80000000, 0xffffffff};
    foreach (i = zero ... 512) {
        uint32 a = edges[i & 7], b = edges[(i >> 3) & 7], acc = edges[i >> 6];
        CHECK(dot4add_u8i8packed, uint8, int8, int32, 8, INT32_MIN, INT32_MAX)
        CHECK(dot4add_i8i8packed, int8, int8, int32, 8, INT32_MIN, INT32_MAX)
        CHECK(dot4add_u8u8packed, uint8, uint8, uint32, 8, 0, UINT32_MAX)
        CHECK(dot2add_i16i16packed, int16, int16, int32, 16, INT32_MIN, INT32_MAX)
        CHECK(dot2add_u16i16packed, uint16, int16, int32, 16, INT32_MIN, INT32_MAX)
        CHECK(dot2add_u16u16packed, uint16, uint16, uint32, 16, 0, UINT32_MAX)
    }
    print("done\n");
}
