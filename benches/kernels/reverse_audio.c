#include "harness.h"

void reverse_audio(int count, const int16_t *stereo, int16_t *mono);

enum { COUNT = 4093 };

int main(void) {
    int16_t *stereo = (int16_t *)random_bytes(4 * COUNT), *mono = NEW(int16_t, COUNT);

    double ns = MEASURE(reverse_audio(COUNT, stereo, mono));

    for (int i = 0; i < COUNT; i++)
        expect_equal("mono", i, mono[COUNT - 1 - i], (stereo[2 * i] + stereo[2 * i + 1]) >> 1);
    return finish(ns);
}
