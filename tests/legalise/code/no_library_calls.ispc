// What SSE2 has no instruction for is still vector code.
// COMPILE: --target=sse2-i32x4
// CHECK-NOT: callq
// CHECK: addps
// CHECK-NOT: callq

float rounded(float x) { return floor(x) + ceil(x) * trunc(x) - round(x); }
double rounded(double x) { return floor(x) + ceil(x); }
float scaled(float x, int n) { return ldexp(x, n); }
float16 product(float16 a, float16 b) { return a < b ? a * b : -a; }
