// A uniform short vector is a vector: in a loop's sum, and with its padding where it has three elements.
// PASSES: optimise, widen, simplify, promote, simplify, dead-code
// CHECK-NOT: f32x4
// PASSES: optimise, widen, simplify, promote, simplify, dead-code, pack
// CHECK: f32x4 = fmul
// PASSES: optimise, widen, simplify, promote, simplify, dead-code, pack, simplify, dead-code
// CHECK: loop .*f32x4
// CHECK: f32x4 = load
// CHECK-COUNT-1: f32x4 = fmul
// CHECK: f32x4 = fadd
// CHECK-COUNT-1: store

export void f(const uniform float<3> points[], const uniform float weights[], uniform int n, uniform float<3> out[]) {
    uniform float<3> sum = 0;
    for (uniform int i = 0; i < n; i++)
        sum += points[i].zyx * weights[i];
    out[0] = sum;
}
