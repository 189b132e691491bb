#include "harness.h"

void histogram(int count, uint8_t threshold, const uint8_t *bytes, int *totals);

enum { COUNT = 32749, THRESHOLD = 40 };

int main(void) {
    uint8_t *bytes = random_bytes(COUNT);
    int *totals = NEW(int, 256), expected[256] = {0};

    double ns = MEASURE(histogram(COUNT, THRESHOLD, bytes, totals));

    for (int i = 0; i < COUNT; i++)
        expected[bytes[i]] += bytes[i] > THRESHOLD;
    for (int bin = 0; bin < 256; bin++)
        expect_equal("totals", bin, totals[bin], expected[bin]);
    return finish(ns);
}
