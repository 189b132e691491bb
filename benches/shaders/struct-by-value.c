#include <stdint.h>
#include <string.h>

void run(void **buffers, const void *push, const uint32_t *groups) {
    const float(*bones)[4][4] = buffers[0];
    const uint32_t *joints = buffers[1];
    float(*points)[4] = buffers[2];
    for (uint32_t i = 0; i < 64 * groups[0]; i++) {
        float bent[4] = {0};
        for (int column = 0; column < 4; column++)
            for (int row = 0; row < 4; row++) bent[row] += bones[joints[i]][column][row] * points[i][column];
        memcpy(points[i], bent, sizeof bent);
    }
}
