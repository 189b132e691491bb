// Integers divide as floats: by one scalar reciprocal if the divisor is uniform, and in `float` if they are small.
// COMPILE: --target=avx2-i32x8
// CHECK-NOT: idiv
// CHECK: vdivpd
// CHECK-NOT: idiv
// CHECK: vdivsd
// CHECK-NOT: idiv | vdivp
// CHECK: vdivps
// CHECK-NOT: idiv

int by_varying(int a, int b) { return a / b; }
int by_uniform(int a, uniform int b) { return a % b; }
int16 halves(int16 a, int16 b) { return a / b; }
