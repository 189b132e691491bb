#include "harness.h"

void sparse_multiply(int rows, const int *lengths, const int *columns, const float *entries, const float *vector,
                     float *product);

enum { ROWS = 1021, LONGEST = 12 };

int main(void) {
    float *entries = random_floats(ROWS * LONGEST, -1, 1), *vector = random_floats(ROWS, -1, 1);
    float *product = NEW(float, ROWS);
    int *lengths = NEW(int, ROWS), *columns = NEW(int, ROWS * LONGEST);
    for (int row = 0; row < ROWS; row++) {
        lengths[row] = LONGEST - random_u32() % 8;
        for (int k = 0; k < lengths[row]; k++)
            columns[k * ROWS + row] = random_u32() % ROWS;
    }

    double ns = MEASURE(sparse_multiply(ROWS, lengths, columns, entries, vector, product));

    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int k = 0; k < lengths[row]; k++)
            sum += (double)entries[k * ROWS + row] * vector[columns[k * ROWS + row]];
        expect_near("product", row, product[row], sum, 1e-5);
    }
    return finish(ns);
}
