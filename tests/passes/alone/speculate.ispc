// A clamp is tested once for the gang.
// PASSES: optimise
// CHECK-NOT: if likely
// PASSES: optimise, speculate
// CHECK: if likely

export void f(uniform float a[], uniform int n) {
    foreach (i = 0 ... n)
        a[i] = a[min(i + 9, n - 1)];
}
