// A short counted loop becomes straight code.
// PASSES: simplify, promote, simplify, dead-code
// CHECK: loop
// PASSES: simplify, promote, simplify, dead-code, unroll
// CHECK-NOT: loop
// CHECK: return

export void f(uniform int a[]) {
    for (uniform int i = 0; i < 3; i++)
        a[i] = i;
}
