#include <stdint.h>

typedef struct { int32_t columns, rows; float diffusion[2], feed, kill; } Push;

static int wrap(int i, int size) { return i < 0 ? i + size : i >= size ? i - size : i; }

void run(void **buffers, const Push *push, const uint32_t *groups) {
    const Push p = *push;
    const float(*before)[p.columns][2] = buffers[0];
    float(*after)[p.columns][2] = buffers[1];
    for (int y = 0; y < p.rows; y++)
        for (int x = 0; x < p.columns; x++) {
            float u = before[y][x][0], v = before[y][x][1], reaction = u * v * v;
            float change[2] = {p.feed * (1 - u) - reaction, reaction - (p.feed + p.kill) * v};
            for (int c = 0; c < 2; c++) {
#define RING(n) (before[y][wrap(x - n, p.columns)][c] + before[y][wrap(x + n, p.columns)][c] + \
                 before[wrap(y - n, p.rows)][x][c] + before[wrap(y + n, p.rows)][x][c])
                float here = before[y][x][c], laplacian = (16 * RING(1) - RING(2) - 60 * here) * (1.0f / 12);
                after[y][x][c] = here + p.diffusion[c] * laplacian + change[c];
            }
        }
}
