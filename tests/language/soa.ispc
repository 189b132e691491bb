#include "show.isph"

struct Point {
    int8 tag;
    float position[2];
};

static void fill(soa<4> Point points[], uniform int count) {
    foreach (i = 0 ... count) {
        Point point = {i, {i * 10, i * 100}};
        points[i] = point;
    }
}

export void run() {
    soa<4> Point points[3] = {{{1, 2, 3, 4}}};
    print("% % %\n", sizeof(points), points[2].tag, points[9].position[1]);
    fill(points, 11);
    print("the layout: %\n", ((uniform float *uniform)&points)[1 + 4 + 2]);

    soa<4> Point *uniform middle = &points[3];
    middle += 2;
    SHOW("through a pointer", middle[i - 2].position[i % 2]);
    SHOW("distance", &points[2 * i] - middle);
    SHOW("order", points + i + 2 < middle ? 1 : 0);
    soa<4> Point block, copy = {{9}, {{8}, {7, 6}}};
    block = copy;
    print("a whole block: %\n", block.position[1][1]);
    uniform Point whole = *--middle;
    print("% %\n", whole.tag, whole.position[1]);
}
