// The variables that widening makes for its edges become values.
// PASSES: optimise, widen
// CHECK: var
// PASSES: optimise, widen, tidy
// CHECK-NOT: var
// CHECK: return

float f(float x) {
    while (x < 100)
        x *= x;
    return x;
}
