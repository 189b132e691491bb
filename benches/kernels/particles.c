#include "harness.h"

typedef struct {
    float position[3], age, velocity[3], next[3];
} Particle;

void particles(int count, float step, Particle *all);

enum { COUNT = 1021 };

int main(void) {
    Particle *all = (Particle *)random_floats(10 * COUNT, 0, 1);

    double ns = MEASURE(particles(COUNT, 0.25f, all));

    for (int i = 0; i < COUNT; i++) {
        double dt = all[i].age < 0.5f ? 0.25 : 0.125;
        for (int axis = 0; axis < 3; axis++)
            expect_near("next", i, all[i].next[axis], all[i].position[axis] + dt * all[i].velocity[axis], 1e-6);
    }
    return finish(ns);
}
