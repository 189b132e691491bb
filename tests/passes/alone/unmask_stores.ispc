// Lanes that were idle when an array was declared never read it.
// PASSES: optimise
// CHECK-NOT: store all_lanes
// PASSES: optimise, unmask-stores
// CHECK: store all_lanes

float f(float x, uniform int k) {
    float list[40];
    list[k] = x;
    return list[k / 2];
}
