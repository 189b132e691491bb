// Each gang lies in one block of sixteen.
// PASSES: optimise, widen
// CHECK: gather
// PASSES: optimise, aligned-indices
// CHECK: extract
// CHECK: lane_index
// PASSES: optimise, aligned-indices, simplify, dead-code, widen
// CHECK-NOT: gather

struct Block {
    float scale, values[16];
};

export void f(const uniform Block blocks[], uniform float out[], uniform int n) {
    foreach (i = 0 ... n)
        out[i] = blocks[i / 16].scale * blocks[i / 16].values[i % 16];
}
