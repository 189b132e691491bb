#include <stdint.h>
#include <stdlib.h>

static int clamp(int x, int size) { return x < 0 ? 0 : x < size ? x : size - 1; }

void run(void **buffers, const int32_t *push, const uint32_t *groups) {
    const uint8_t *left = buffers[0], *right = buffers[1];
    int32_t *disparity = buffers[2], columns = push[0], rows = push[1], shifts = push[2];
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            for (int shift = 0, least = 1 << 30; shift < shifts; shift++) {
                int cost = 0;
                for (int dy = -2; dy <= 2; dy++)
                    for (int dx = -2, row = clamp(y + dy, rows) * columns; dx <= 2; dx++)
                        cost += abs(left[row + clamp(x + dx, columns)] - right[row + clamp(x + dx - shift, columns)]);
                if (cost < least) least = cost, disparity[y * columns + x] = shift;
            }
}
