#include <stdint.h>

typedef struct { _Float16 scale; int8_t gains[4]; uint8_t low[32], high[16]; } Block;

void run(void **buffers, const uint32_t *push, const uint32_t *groups) {
    const Block *blocks = buffers[0];
    _Float16 *weights = buffers[1];
    for (uint32_t i = 0; i < *push; i++) {
        const Block *block = &blocks[i / 16];
        uint32_t q = i % 16, low = block->low[2 * q] | block->low[2 * q + 1] << 8, high = block->high[q];
        float scale = (float)block->scale * block->gains[q / 4];
        for (int k = 0; k < 4; k++)
            weights[4 * i + k] = scale * ((int)((low >> 4 * k & 15) | (high >> 2 * k & 3) << 4) - 32);
    }
}
