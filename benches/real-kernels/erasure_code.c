#include "harness.h"

void erasure_code(int length, int shards, int parities, const uint8_t *products, const uint8_t *data, uint8_t *parity);

static uint8_t times(uint8_t a, uint8_t b) { return b ? (b & 1 ? a : 0) ^ times(a << 1 ^ (a & 128 ? 0x1d : 0), b >> 1) : 0; }

int main(void) {
    enum { LENGTH = 1501, SHARDS = 10, PARITIES = 4 };
    uint8_t *factors = random_bytes(SHARDS * PARITIES), *products = NEW(uint8_t, 32 * SHARDS * PARITIES);
    uint8_t *data = random_bytes(SHARDS * LENGTH), *parity = NEW(uint8_t, PARITIES * LENGTH);
    for (int i = 0; i < 32 * SHARDS * PARITIES; i++) products[i] = times(factors[i / 32], i % 16 << (i & 16 ? 4 : 0));
    double ns = MEASURE(erasure_code(LENGTH, SHARDS, PARITIES, products, data, parity));
    for (int i = 0; i < PARITIES * LENGTH; i++) {
        uint8_t sum = 0;
        for (int s = 0; s < SHARDS; s++) sum ^= times(factors[i / LENGTH * SHARDS + s], data[s * LENGTH + i % LENGTH]);
        expect_equal("parity", i, parity[i], sum);
    }
    return finish(ns);
}
