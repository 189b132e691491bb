#include <stdint.h>

typedef struct { float x, y, u, v, mass; uint32_t kind; } Particle;
typedef struct { float u, v, density, neighbours; } Result;

void run(void **buffers, const int32_t *push, const uint32_t *groups) {
    const Particle *particles = buffers[0];
    const uint32_t(*cells)[2] = buffers[1];
    Result *results = buffers[2];
    for (int32_t i = 0, side = push[0]; i < push[1]; i++) {
        Particle self = particles[i];
        Result sum = {0};
        for (int y = (int)self.y - 1; y <= (int)self.y + 1; y++)
            for (int x = (int)self.x - 1; x <= (int)self.x + 1; x++) {
                if (x < 0 || y < 0 || x >= side || y >= side) continue;
                for (uint32_t j = cells[y * side + x][0]; j < cells[y * side + x][1]; j++) {
                    Particle other = particles[j];
                    float dx = other.x - self.x, dy = other.y - self.y, gap = 1 - (dx * dx + dy * dy);
                    if (j == (uint32_t)i || gap <= 0) continue;
                    float weight = other.mass * gap * gap * gap;
                    sum.density += weight;
                    sum.neighbours += 1;
                    if (other.kind == self.kind) {
                        sum.u += weight * (other.u - self.u);
                        sum.v += weight * (other.v - self.v);
                    }
                }
            }
        results[i] = sum;
    }
}
