// Before AVX-512 too, floats become 64-bit integers in vectors.
// COMPILE: --target=avx2-i32x8
// CHECK: vcvttps2dq
// CHECK-NOT: cvttss2si

int64 to_long(float x) { return (int64)x; }
