#include "harness.h"

void triangle_areas(int count, const int *corners, const float *vertices, float *areas);

enum { COUNT = 4093, VERTICES = 2000 };

int main(void) {
    float *vertices = random_floats(3 * VERTICES, -1, 1), *areas = NEW(float, COUNT);
    int *corners = NEW(int, 3 * COUNT);
    for (int i = 0; i < 3 * COUNT; i++)
        corners[i] = random_u32() % VERTICES;

    double ns = MEASURE(triangle_areas(COUNT, corners, vertices, areas));

    for (int i = 0; i < COUNT; i++) {
        double u[3], v[3], squares = 0;
        for (int axis = 0; axis < 3; axis++) {
            double origin = vertices[3 * corners[3 * i] + axis];
            u[axis] = vertices[3 * corners[3 * i + 1] + axis] - origin;
            v[axis] = vertices[3 * corners[3 * i + 2] + axis] - origin;
        }
        for (int axis = 0; axis < 3; axis++)
            squares += pow(u[axis] * v[(axis + 1) % 3] - u[(axis + 1) % 3] * v[axis], 2);
        expect_near("areas", i, areas[i], 0.5 * sqrt(squares), 1e-5);
    }
    return finish(ns);
}
