// Indices whose parts are large, that wrap, or that reach past a member.
// RUN: --target=avx2-i32x8 --check
// RUN: --target=avx2-i32x8
// RUN: --target=avx2-i32x8 -O0

struct Point { float x, y, z; };
struct Triangle { Point a, b, c; };
uniform Point points[9] = {{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}};
uniform int first = 1000000000, two = 2, length = 64, out[32];
uniform uint hashes[8] = {0, 0xAAAAAAAB, 2, 3, 4, 5, 6, 7};
uniform int8 bytes[80];

noinline float after(uniform Point p[], int id, uniform int first) { return p[id + 1 - first].x; }

noinline void pair(uniform int to[], uint hash) {
    int at = hash * 3;
    to[at] = 1;
    to[at + 1] = 2;
}

export void run() {
    print("%\n", (int)after(points, first + (programIndex ^ 1), first));

    pair(out, hashes[programIndex]);
    print("% % %\n", out[0], out[1], out[2]);

    uniform Triangle triangle = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    print("% %\n", (uniform int)(&triangle.a)[two].x, (uniform int)triangle.c.y);

    foreach (i = 0 ... length)
        *(uniform int16 *varying)(bytes + i) += 0x0101;
    print("% % %\n", bytes[0], bytes[8], bytes[16]);
}
