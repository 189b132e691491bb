#include "harness.h"

void chacha(int blocks, const uint32_t *state, const uint32_t *plain, uint32_t *cipher);

static void quarter(uint32_t *x, int a, int b, int c, int d) {
    static const int turns[4] = {16, 12, 8, 7};
    for (int step = 0; step < 4; step++) {
        uint32_t *sum = &x[step % 2 ? c : a], *mixed = &x[step % 2 ? b : d];
        *mixed ^= *sum += x[step % 2 ? d : b];
        *mixed = *mixed << turns[step] | *mixed >> (32 - turns[step]);
    }
}

int main(void) {
    enum { BLOCKS = 203 };
    uint32_t *state = (uint32_t *)random_bytes(64), *plain = (uint32_t *)random_bytes(64 * BLOCKS);
    uint32_t *cipher = NEW(uint32_t, 16 * BLOCKS);
    double ns = MEASURE(chacha(BLOCKS, state, plain, cipher));
    for (int block = 0; block < BLOCKS; block++, state[12]++) {
        uint32_t x[16];
        memcpy(x, state, sizeof x);
        for (int round = 0; round < 20; round++)
            for (int i = 0, skew = round % 2; i < 4; i++)
                quarter(x, i, 4 + (i + skew) % 4, 8 + (i + 2 * skew) % 4, 12 + (i + 3 * skew) % 4);
        for (int i = 0, at = 16 * block; i < 16; i++, at++)
            expect_equal("cipher", at, cipher[at], plain[at] ^ (x[i] + state[i]));
    }
    return finish(ns);
}
