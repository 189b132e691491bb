#include "harness.h"

void dequantise(int count, float scale, const uint8_t *codes, float *low, float *high);

enum { COUNT = 4093 };

static int level(int code) { return (code - 8) * abs(code - 8); }

int main(void) {
    uint8_t *codes = random_bytes(COUNT);
    float *low = NEW(float, COUNT), *high = NEW(float, COUNT);

    double ns = MEASURE(dequantise(COUNT, 0.5f, codes, low, high));

    for (int i = 0; i < COUNT; i++) {
        expect_equal("low", i, low[i], 0.5 * level(codes[i] & 15));
        expect_equal("high", i, high[i], 0.5 * level(codes[i] >> 4));
    }
    return finish(ns);
}
