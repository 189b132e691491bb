#include "harness.h"

void sobel(int width, int height, const uint8_t *image, uint8_t *edges);

enum { WIDTH = 509, HEIGHT = 34 };

int main(void) {
    uint8_t *image = random_bytes(WIDTH * HEIGHT), *edges = NEW(uint8_t, (WIDTH - 2) * (HEIGHT - 2));

    double ns = MEASURE(sobel(WIDTH, HEIGHT, image, edges));

    for (int i = 0; i < (WIDTH - 2) * (HEIGHT - 2); i++) {
        const uint8_t *centre = image + (i / (WIDTH - 2) + 1) * WIDTH + i % (WIDTH - 2) + 1;
        int across = 0, down = 0;
        for (int side = -1; side <= 1; side++) {
            across += (2 - abs(side)) * (centre[side * WIDTH + 1] - centre[side * WIDTH - 1]);
            down += (2 - abs(side)) * (centre[side + WIDTH] - centre[side - WIDTH]);
        }
        expect_equal("edges", i, edges[i], fmin(abs(across) + abs(down), 255));
    }
    return finish(ns);
}
