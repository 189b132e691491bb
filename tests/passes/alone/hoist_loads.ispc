// The gain is loaded once where the samples do not reach it.
// PASSES: optimise, widen, simplify, dead-code, hoist-loads, dead-code
// CHECK: if likely
// CHECK-COUNT-1: f32 = load
// CHECK: loop
// CHECK-NOT: f32 = load
// CHECK: } else {
// CHECK: loop
// CHECK: f32 = load

export void amplify(uniform int n, const uniform float *uniform gain, varying float *uniform samples) {
    for (uniform int i = 0; i < n; i++)
        samples[i] *= *gain;
}
