#include "harness.h"

void grid_cells(int count, int width, const int *cells, const int *sums, const int *samples, int *x, int *y,
                int *means);

enum { COUNT = 2045, WIDTH = 1237 };

int main(void) {
    int *cells = NEW(int, COUNT), *sums = NEW(int, COUNT), *samples = NEW(int, COUNT);
    int *x = NEW(int, COUNT), *y = NEW(int, COUNT), *means = NEW(int, COUNT);
    for (int i = 0; i < COUNT; i++) {
        cells[i] = random_u32() >> 1;
        sums[i] = (int)random_u32();
        samples[i] = 1 + random_u32() % 1000;
    }

    double ns = MEASURE(grid_cells(COUNT, WIDTH, cells, sums, samples, x, y, means));

    for (int i = 0; i < COUNT; i++) {
        expect_equal("x", i, x[i], cells[i] % WIDTH);
        expect_equal("y", i, y[i], cells[i] / WIDTH);
        expect_equal("means", i, means[i], sums[i] / samples[i]);
    }
    return finish(ns);
}
