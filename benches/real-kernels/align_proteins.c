#include "harness.h"

void align_proteins(int count, const int *starts, const uint8_t *letters, int length, const uint8_t *query,
                    const int8_t *scores, int open, int extend, int *best);

static int max(int a, int b) { return a > b ? a : b; }

int main(void) {
    enum { COUNT = 67, LENGTH = 40, LETTERS = 20, OPEN = 11, EXTEND = 1 };
    int *starts = NEW(int, COUNT + 1), *best = NEW(int, COUNT);
    starts[0] = 0;
    for (int s = 0; s < COUNT; s++) starts[s + 1] = starts[s] + 40 + random_u32() % 16;
    uint8_t *letters = NEW(uint8_t, starts[COUNT]), *query = NEW(uint8_t, LENGTH);
    int8_t *scores = NEW(int8_t, LETTERS * LETTERS);
    for (int i = 0; i < starts[COUNT]; i++) letters[i] = random_u32() % LETTERS;
    for (int i = 0; i < LENGTH; i++) query[i] = random_u32() % LETTERS;
    for (int i = 0; i < LETTERS * LETTERS; i++) scores[i] = i % (LETTERS + 1) ? (int)(random_u32() % 7) - 4 : 7;
    double ns = MEASURE(align_proteins(COUNT, starts, letters, LENGTH, query, scores, OPEN, EXTEND, best));
    for (int s = 0; s < COUNT; s++) {
        int h[LENGTH] = {0}, e[LENGTH] = {0}, top = 0;
        for (int at = starts[s]; at < starts[s + 1]; at++)
            for (int q = 0, diagonal = 0, left = 0, f = 0; q < LENGTH; q++) {
                e[q] = max(e[q] - EXTEND, h[q] - OPEN);
                f = max(f - EXTEND, left - OPEN);
                left = max(max(diagonal + scores[query[q] * LETTERS + letters[at]], 0), max(e[q], f));
                diagonal = h[q];
                top = max(top, h[q] = left);
            }
        expect_equal("best", s, best[s], top);
    }
    return finish(ns);
}
