// A `foreach` of a known length needs no mask, and a small struct that passes through one stays in registers.
// COMPILE: --target=avx2-i32x8
// COMPILE: --target=avx2-i32x16
// CHECK: multiply:
// CHECK-NOT: maskmov | rsp
// CHECK: vmulps .*xmm
// CHECK-NOT: maskmov | rsp
// CHECK: rows:
// CHECK-NOT: maskmov

struct Quad {
    float v[4];
};

__attribute__((external_only)) export void multiply(const uniform Quad &a, const uniform Quad &b, uniform Quad &out) {
    uniform Quad p = a, q = b, r;
    foreach (c = 0 ... 4)
        r.v[c] = p.v[c] * q.v[c];
    out = r;
}

__attribute__((external_only)) export void rows(uniform float values[], uniform int n) {
    for (uniform int row = 0; row < n; row++)
        foreach (c = 0 ... 11)
            values[11 * row + c] += 1;
}
