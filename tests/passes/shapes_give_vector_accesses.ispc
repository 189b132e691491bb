// COMPILE: --target=avx2-i32x8 --woff --no-internal-export-functions --dump-after=tidy

// The author left the stride and the counter varying, and the index unsigned.
// CHECK: fn @inferred
// CHECK-NOT: gather | scatter | strided
export void inferred(uniform int n, uniform float a[], uniform float b[]) {
    for (uint32 i = programIndex, step = programCount; i < n; i += step)
        b[i] = a[i + 1];
}

// CHECK: fn @clamped
// CHECK-NOT: gather
// CHECK: if likely
// CHECK-NOT: gather
export void clamped(uniform int n, uniform float a[], uniform float b[]) {
    foreach (i = 0 ... n)
        b[i] = a[clamp(i - 1, 0, n - 1)];
}

// CHECK: fn @tiled
// CHECK-NOT: gather | scatter
// CHECK: f32x4 = load
// CHECK-NOT: gather | scatter
export void tiled(uniform int w, uniform int h, uniform float a[]) {
    foreach_tiled (y = 0 ... h, x = 0 ... w)
        a[y * w + x] *= 2;
}

// CHECK: fn @one_lane
// CHECK-NOT: gather | scatter
export void one_lane(uniform int n, uniform int a[], uniform int bins[]) {
    foreach (i = 0 ... n) {
        int bin = a[i];
        foreach_active (lane)
            bins[bin] += 1;
    }
}

// CHECK: fn @few_choices
// CHECK-NOT: gather
export void few_choices(varying float *uniform list, uniform int a[], uniform float b[]) {
    b[programIndex] = list[8 * (a[programIndex] & 3) + a[100]];
}
