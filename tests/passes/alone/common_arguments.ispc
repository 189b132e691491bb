// A constant that every call passes is that in the callee too.
// PASSES: simplify, promote, simplify, dead-code
// CHECK-NOT: mul .* 7:i32
// PASSES: simplify, promote, simplify, dead-code, common-arguments
// CHECK: mul .* 7:i32

static noinline int scale(int x, int by) { return x * by; }
export void f(uniform int a[]) { a[programIndex] = scale(a[programIndex], 7); }
