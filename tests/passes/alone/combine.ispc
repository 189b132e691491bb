// The members of neighbouring records are loaded together.
// PASSES: optimise, widen, tidy
// CHECK-COUNT-2: strided_load
// PASSES: optimise, widen, tidy, combine
// CHECK-NOT: strided_load
// CHECK: permute

unmasked float f(uniform float pairs[]) { return pairs[2 * programIndex] * pairs[2 * programIndex + 1]; }
