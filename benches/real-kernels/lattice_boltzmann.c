#include "harness.h"

void lattice_boltzmann(int columns, int rows, float omega, const uint8_t *solid, const float *before, float *after);

int main(void) {
    enum { COLUMNS = 100, ROWS = 30, CELLS = COLUMNS * ROWS };
    const int dx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    uint8_t *solid = NEW(uint8_t, CELLS);
    for (int i = 0; i < CELLS; i++) solid[i] = hypot(i % COLUMNS - 30, i / COLUMNS - 15) < 7;
    float *before = random_floats(9 * CELLS, 0.05f, 0.2f), *after = NEW(float, 9 * CELLS);
    double ns = MEASURE(lattice_boltzmann(COLUMNS, ROWS, 1.7f, solid, before, after));
    for (int cell = 0; cell < CELLS; cell++) {
        double f[9], density = 0, u = 0, v = 0;
        for (int k = 0; k < 9; k++) {
            int x = (cell % COLUMNS - dx[k] + COLUMNS) % COLUMNS, y = (cell / COLUMNS - dy[k] + ROWS) % ROWS;
            density += f[k] = before[k * CELLS + y * COLUMNS + x];
            u += dx[k] * f[k], v += dy[k] * f[k];
        }
        u /= density, v /= density;
        for (int k = 0; k < 9; k++) {
            double along = 3 * (dx[k] * u + dy[k] * v), weight = k == 0 ? 4 / 9. : k < 5 ? 1 / 9. : 1 / 36.;
            double calm = weight * density * (1 + along + along * along / 2 - 1.5 * (u * u + v * v));
            double want = solid[cell] ? f[opposite[k]] : f[k] + 1.7 * (calm - f[k]);
            expect_near("after", k * CELLS + cell, after[k * CELLS + cell], want, 1e-5);
        }
    }
    return finish(ns);
}
