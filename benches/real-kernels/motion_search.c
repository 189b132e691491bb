#include "harness.h"

void motion_search(int columns, int rows, int reach, const uint8_t *frame, const uint8_t *before, int *shifts);

int main(void) {
    enum { REACH = 4, ACROSS = 5, DOWN = 3, COLUMNS = 16 * ACROSS + 2 * REACH, ROWS = 16 * DOWN + 2 * REACH };
    uint8_t *frame = random_bytes(COLUMNS * ROWS), *before = random_bytes(COLUMNS * ROWS);
    int *shifts = NEW(int, ACROSS * DOWN);
    double ns = MEASURE(motion_search(COLUMNS, ROWS, REACH, frame, before, shifts));
    for (int block = 0; block < ACROSS * DOWN; block++) {
        int corner = (REACH + block / ACROSS * 16) * COLUMNS + REACH + block % ACROSS * 16, least = 1 << 30, best = 0;
        for (int dy = -REACH; dy <= REACH; dy++)
            for (int dx = -REACH; dx <= REACH; dx++) {
                int cost = 0, shift = dy * COLUMNS + dx;
                for (int i = 0; i < 256; i++) {
                    int at = corner + i / 16 * COLUMNS + i % 16;
                    cost += abs(frame[at] - before[at + shift]);
                }
                if (cost < least) least = cost, best = shift;
            }
        expect_equal("shifts", block, shifts[block], best);
    }
    return finish(ns);
}
