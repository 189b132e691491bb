// AVX2 has no instruction that divides integers.
// PASSES: optimise, widen, tidy
// CHECK: sdiv
// PASSES: optimise, widen, tidy, lower
// CHECK-NOT: sdiv
// CHECK: fdiv

unmasked int f(int a, int b) { return a / b; }
