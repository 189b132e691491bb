// COMPILE: --target=avx2-i32x8 --woff --no-internal-export-functions --dump-after=tidy

// CHECK: fn @waits_on_its_sum
// CHECK: f32x64 = fadd
export void waits_on_its_sum(uniform int n, uniform int taps, uniform float a[], uniform float b[]) {
    foreach (i = 0 ... n) {
        float sum = 0;
        for (uniform int k = 0; k < taps; k++)
            sum += a[i + k];
        b[i] = sum;
    }
}

// CHECK: fn @long_turns
// CHECK: f32x16 = fadd
export void long_turns(uniform int n, uniform float x[], uniform float y[], uniform float pull[]) {
    foreach (i = 0 ... n) {
        float sum = 0, own_x = x[i], own_y = y[i];
        for (uniform int k = 0; k < n; k++) {
            float dx = x[k] - own_x, dy = y[k] - own_y;
            float near = rsqrt(dx * dx + dy * dy + 0.01f);
            sum += dx * near * near * near;
        }
        pull[i] = sum;
    }
}

// CHECK: fn @gathers
// CHECK-NOT: f32x16 | f32x32
export void gathers(uniform int n, uniform float a[], uniform float b[], uniform float c[]) {
    foreach (i = 0 ... n) {
        float sum = 0;
        for (uniform int k = 0; k < n; k++)
            sum += a[i * n + k] * b[k];
        c[i] = sum;
    }
}

// CHECK: fn @bytes
// CHECK: i8x32 = load
export void bytes(uniform int n, uniform uint8 a[], uniform uint8 b[]) {
    foreach (i = 0 ... n)
        b[i] = a[i] ^ b[i];
}

// The `unmasked` only saves blends, and the count needs none either.
// CHECK: fn @escapes
// CHECK-NOT: var
// CHECK: f32x16 = fmul | f32x32 = fmul
export void escapes(uniform int n, uniform int most, uniform int counts[]) {
    foreach (i = 0 ... n) {
        float z = i;
        int k;
        for (k = 0; k < most; k++) {
            if (z > 4)
                break;
            unmasked { z = z * z * z + 0.25f; }
        }
        counts[i] = k;
    }
}

// A gang reads what an earlier one wrote, or looks at its lanes.
// CHECK: fn @depends
// CHECK-NOT: x16 | x32
export void depends(uniform int n, uniform int taps, uniform float a[], uniform float b[]) {
    foreach (i = 8 ... n) {
        float sum = 0;
        for (uniform int k = 0; k < taps; k++)
            sum += a[i - 8];
        a[i] = sum;
    }
    foreach (i = 0 ... n) {
        float sum = programIndex;
        for (uniform int k = 0; k < taps; k++)
            sum += a[k];
        b[i] = sum;
    }
}
