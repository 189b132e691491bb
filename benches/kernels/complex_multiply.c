#include "harness.h"

void complex_multiply(int count, const float *a, const float *b, float *product);

enum { COUNT = 1021 };

int main(void) {
    float *a = random_floats(2 * COUNT, -1, 1), *b = random_floats(2 * COUNT, -1, 1);
    float *product = NEW(float, 2 * COUNT);

    double ns = MEASURE(complex_multiply(COUNT, a, b, product));

    for (int i = 0; i < 2 * COUNT; i += 2) {
        expect_near("product", i, product[i], (double)a[i] * b[i] - (double)a[i + 1] * b[i + 1], 1e-6);
        expect_near("product", i + 1, product[i + 1], (double)a[i] * b[i + 1] + (double)a[i + 1] * b[i], 1e-6);
    }
    return finish(ns);
}
