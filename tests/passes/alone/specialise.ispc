// A load is reused, and gangs are interleaved.
// PASSES: optimise, specialise
// CHECK: foreach interleave
// CHECK-COUNT-1: = load

export void f(uniform uint8 a[], uniform int n) {
    foreach (i = 0 ... n)
        a[i] = a[i] * a[i];
}
