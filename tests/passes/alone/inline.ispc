// A small callee is copied into its caller.
// PASSES: inline
// CHECK: fn @f
// CHECK-NOT: call
// CHECK: return

static uniform int twice(uniform int x) { return x + x; }
export uniform int f(uniform int x) { return twice(x) + twice(x + 1); }
