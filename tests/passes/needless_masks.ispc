// COMPILE: --target=avx2-i32x8 --woff --no-internal-export-functions --dump-after=tidy

// One store for both arms, with no mask in whole gangs.
// CHECK: fn @both_arms
// CHECK-COUNT-2: store
// CHECK: fn @short_branch
export void both_arms(uniform int n, uniform float a[], uniform float b[]) {
    foreach (i = 0 ... n) {
        if (a[i] > 0)
            b[i] = a[i] * 2;
        else
            b[i] = 1;
    }
}

// CHECK-NOT: any
// CHECK: select
// CHECK-NOT: any
export void short_branch(uniform float a[]) {
    float x = a[programIndex];
    if (x > 1)
        x = x * x + 3;
    a[programIndex] = x;
}

// Lanes that have left never read `x`, and their count is a masked sum.
// CHECK: fn @exited_lanes
// CHECK-NOT: f32x8 = select
export void exited_lanes(uniform float a[], uniform int counts[]) {
    int n = 0;
    for (float x = a[programIndex]; x < 100; x = x * x + 1)
        n++;
    counts[programIndex] = n;
}

// The idle lanes were idle when the array was declared.
// CHECK: fn @private_array
// CHECK-NOT: select
// CHECK: return
float private_array(float x, uniform int k) {
    float list[64];
    for (uniform int i = 0; i <= k; i++)
        list[i] = x + i;
    return list[k / 2];
}

// The second load of each element, under a mask, is the first.
// CHECK: fn @loaded_once
// CHECK-COUNT-1: = load
// CHECK: return
export void loaded_once(uniform float a[], uniform float b[]) {
    if (a[programIndex] > 0)
        b[programIndex] = a[programIndex];
}
