// A byte over a constant takes no division.
// COMPILE: --target=avx2-i32x8
// CHECK-NOT: vdivps

float to_unit(uint8 x) { return x / 255.0f; }
