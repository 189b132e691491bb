// Bytes fill a register only if several gangs run at once.
// PASSES: optimise
// CHECK-NOT: interleave
// PASSES: optimise, interleave
// CHECK: foreach interleave 4

export void f(uniform uint8 a[], uniform int n) {
    foreach (i = 0 ... n)
        a[i] += 1;
}
