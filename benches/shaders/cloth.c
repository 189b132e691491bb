#include <math.h>
#include <stdint.h>

typedef struct { float position[4], velocity[4]; } Particle;
typedef struct { int32_t columns, rows; float stiffness, rest, step; } Push;

static float length(const float *v) { return sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

void run(void **buffers, const Push *push, const uint32_t *groups) {
    const Particle *before = buffers[0];
    Particle *after = buffers[1];
    const Push c = *push;
    for (int y = 0, i = 0; y < c.rows; y++)
        for (int x = 0; x < c.columns; x++, i++) {
            Particle p = after[i] = before[i];
            if (p.position[3] != 0) continue;
            float force[3] = {0, 0, -9.8f}, along[3];
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++) {
                    if (!(dx || dy) || x + dx < 0 || y + dy < 0 || x + dx >= c.columns || y + dy >= c.rows) continue;
                    for (int k = 0; k < 3; k++) along[k] = before[i + dy * c.columns + dx].position[k] - p.position[k];
                    float pull = c.stiffness * (1 - c.rest * (dx && dy ? sqrtf(2) : 1) / length(along));
                    for (int k = 0; k < 3; k++) force[k] += pull * along[k];
                }
            for (int k = 0; k < 3; k++) p.position[k] += c.step * (p.velocity[k] += c.step * force[k]);
            float distance = length(p.position);
            for (int k = 0; k < 3 && distance < 5; k++) p.position[k] *= 5 / distance;
            after[i] = p;
        }
}
