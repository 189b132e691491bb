// An expression rounds alike when it is uniform and when its operands come from transposed records.
// RUN: --target=avx2-i32x8
// RUN: --target=avx2-i32x16
// RUN: --target=avx512skx-x16

struct Point {
    float x, y, z;
};

noinline uniform float one(const uniform Point &p) { return p.x * p.x + p.y * p.y + p.z * p.z; }

export noinline void many(const uniform Point points[], uniform float out[], uniform int n) {
    foreach (i = 0 ... n) {
        Point p = points[i];
        out[i] = p.x * p.x + p.y * p.y + p.z * p.z;
    }
}

export void run() {
    uniform Point points[203];
    uniform float out[203];
    for (uniform int i = 0; i < 203; i++) {
        uniform Point p = {sqrt(i + 0.1), 7. / (i + 1), i / 3.};
        points[i] = p;
    }
    many(points, out, 203);
    uniform int differences = 0;
    for (uniform int i = 0; i < 203; i++)
        differences += out[i] != one(points[i]);
    print("% differ\n", differences);
}
