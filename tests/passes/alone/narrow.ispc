// Arithmetic on bytes stays in 16-bit lanes.
// PASSES: optimise, widen, tidy
// CHECK-NOT: i16x8
// PASSES: optimise, widen, tidy, narrow
// CHECK: i16x8 = mul

export void f(uniform uint8 a[]) { a[programIndex] = ((int)a[programIndex] * 77 + 128) >> 8; }
