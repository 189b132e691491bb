#include "harness.h"

typedef struct { double x, y; } Point;
typedef struct { Point least, most; int first, count; } Fence;
void geofence(int count, const Point *track, int fence_count, const Fence *fences, const Point *corners, int *found);

int main(void) {
    enum { COUNT = 1003, FENCES = 12, CORNERS = 14 };
    Point *track = NEW(Point, COUNT), *corners = NEW(Point, FENCES * CORNERS);
    Fence *fences = NEW(Fence, FENCES);
    int *found = NEW(int, COUNT);
    for (int i = 0; i < COUNT; i++) track[i] = (Point){5 + 4 * sin(i * 0.031), 5 + 4 * cos(i * 0.017)};
    for (int f = 0; f < FENCES; f++) {
        double x = random_float(1, 9), y = random_float(1, 9);
        fences[f] = (Fence){{x - 2, y - 2}, {x + 2, y + 2}, f * CORNERS, CORNERS};
        for (int c = 0; c < CORNERS; c++) {
            double radius = random_float(1, 2), angle = 6.283 * c / CORNERS;
            corners[f * CORNERS + c] = (Point){x + radius * cos(angle), y + radius * sin(angle)};
        }
    }
    double ns = MEASURE(geofence(COUNT, track, FENCES, fences, corners, found));
    for (int i = 0; i < COUNT; i++) {
        int holder = -1;
        for (int f = 0; f < FENCES && holder < 0; f++) {
            int inside = 0;
            for (int c = 0; c < CORNERS; c++) {
                Point p = track[i], a = corners[f * CORNERS + c], b = corners[f * CORNERS + (c + 1) % CORNERS];
                inside ^= (a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x;
            }
            holder = inside ? f : -1;
        }
        expect_equal("found", i, found[i], holder);
    }
    return finish(ns);
}
