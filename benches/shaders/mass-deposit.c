#include <math.h>
#include <stdint.h>

void run(void **buffers, const uint32_t *push, const uint32_t *groups) {
    const float(*particles)[4] = buffers[0];
    int32_t *grid = buffers[1], *totals = buffers[2];
    const uint32_t side = push[0], count = push[1];
    for (uint32_t i = 0; i < count; i++) {
        float x = particles[i][0], y = particles[i][1], mass = particles[i][2], fx = x - floorf(x), fy = y - floorf(y);
        for (uint32_t dy = 0; dy < 2; dy++)
            for (uint32_t dx = 0; dx < 2; dx++) {
                float weight = (dx ? fx : 1 - fx) * (dy ? fy : 1 - fy);
                uint32_t column = ((uint32_t)x + dx) & (side - 1), row = ((uint32_t)y + dy) & (side - 1);
                grid[row * side + column] += (int32_t)(weight * mass * 256);
            }
        totals[(uint32_t)particles[i][3]] += (int32_t)(mass * 256);
    }
}
