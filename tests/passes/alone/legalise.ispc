// A gather becomes a load for each lane.
// PASSES: optimise, widen, tidy
// CHECK: gather
// PASSES: optimise, widen, tidy, legalise
// CHECK-COUNT-8: f32 = load

unmasked float f(uniform float table[], int at) { return table[at]; }
