#include "harness.h"

void alpha_blend(int count, const uint8_t *over, const uint8_t *under, uint8_t *blended);

enum { COUNT = 4093 };

int main(void) {
    uint8_t *over = random_bytes(4 * COUNT), *under = random_bytes(4 * COUNT), *blended = NEW(uint8_t, 4 * COUNT);

    double ns = MEASURE(alpha_blend(COUNT, over, under, blended));

    for (int i = 0; i < 4 * COUNT; i++) {
        int alpha = over[i | 3], top = i % 4 == 3 ? 255 : over[i];
        expect_equal("blended", i, blended[i], (top * alpha + under[i] * (255 - alpha)) / 255);
    }
    return finish(ns);
}
