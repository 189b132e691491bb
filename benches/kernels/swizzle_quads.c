#include "harness.h"

void swizzle_quads(int count, const uint8_t *order, const float *values, float *swizzled);

enum { COUNT = 4092 };

int main(void) {
    uint8_t *order = random_bytes(COUNT);
    float *values = random_floats(COUNT, -1, 1), *swizzled = NEW(float, COUNT);

    double ns = MEASURE(swizzle_quads(COUNT, order, values, swizzled));

    for (int i = 0; i < COUNT; i++)
        expect_equal("swizzled", i, swizzled[i], values[(i & ~3) + (order[i] & 3)]);
    return finish(ns);
}
