// What no effect depends on is removed.
// PASSES: dead-code
// CHECK-NOT: mul
// CHECK: return

export void f(uniform int x) { uniform int unused = x * x; }
