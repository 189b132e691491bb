// Each member of a local struct becomes a variable.
// PASSES: simplify
// CHECK-NOT: var .* f32
// PASSES: simplify, split-aggregates
// CHECK-NOT: load .*member
// CHECK: var .* f32

struct Pair { uniform float a, b; };

export uniform float f() {
    uniform Pair pair = {1, 2};
    return pair.a + pair.b;
}
