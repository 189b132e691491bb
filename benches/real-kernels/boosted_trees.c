#include "harness.h"

void boosted_trees(int rows, int width, const float *features, int trees, int depth, const uint8_t *tested,
                   const float *thresholds, const float *leaves, float *chances);

int main(void) {
    enum { ROWS = 203, WIDTH = 24, TREES = 30, DEPTH = 6, NODES = 1 << DEPTH };
    float *features = random_floats(ROWS * WIDTH, 0, 1), *thresholds = random_floats(TREES * NODES, 0.2f, 0.8f);
    float *leaves = random_floats(TREES * NODES, -0.3f, 0.3f), *chances = NEW(float, ROWS);
    uint8_t *tested = NEW(uint8_t, TREES * NODES);
    for (int i = 0; i < TREES * NODES; i++) tested[i] = random_u32() % WIDTH;
    double ns = MEASURE(boosted_trees(ROWS, WIDTH, features, TREES, DEPTH, tested, thresholds, leaves, chances));
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int root = 0; root < TREES * NODES; root += NODES) {
            int node = 1;
            while (node < NODES) node = 2 * node + (features[row * WIDTH + tested[root + node]] > thresholds[root + node]);
            sum += leaves[root + node - NODES];
        }
        expect_near("chances", row, chances[row], 1 / (1 + exp(-sum)), 1e-5);
    }
    return finish(ns);
}
