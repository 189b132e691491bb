// A variable becomes the parameter of a loop.
// PASSES: simplify
// CHECK: load
// PASSES: simplify, promote
// CHECK-NOT: load
// CHECK: loop .* from

export uniform int f(uniform int n) {
    uniform int power = 1;
    while (power < n)
        power *= 3;
    return power;
}
