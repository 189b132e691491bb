#include <stdint.h>

typedef struct { uint32_t pages; float damping; } Push;

void run(void **buffers, const Push *push, const uint32_t *groups) {
    const uint32_t *starts = buffers[0], *sources = buffers[1], *degrees = buffers[2];
    const float *before = buffers[3];
    float *after = buffers[4];
    const Push p = *push;
    for (uint32_t page = 0; page < p.pages; page++) {
        float sum = 0;
        for (uint32_t link = starts[page]; link < starts[page + 1]; link++) sum += before[sources[link]] / degrees[sources[link]];
        after[page] = (1 - p.damping) / p.pages + p.damping * sum;
    }
}
