// The left product is fused; one that the loop does not change is left to be moved out of it.
// PASSES: optimise, widen, tidy, fuse
// CHECK-COUNT-1: f32x8 = mul_add
// CHECK: loop
// CHECK-NOT: mul_add
// CHECK: fadd

unmasked float f(float a, float b, float c, float d, uniform int n) {
    float sum = a * b - c * d;
    for (uniform int i = 0; i < n; i++)
        sum += a * c;
    return sum;
}
