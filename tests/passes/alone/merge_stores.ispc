// Both arms store to one place, so one store follows them.
// PASSES: optimise
// CHECK-COUNT-2: store
// PASSES: optimise, merge-stores
// CHECK-COUNT-1: store

export void f(uniform int a[], uniform int k) {
    if (programIndex < k)
        a[programIndex] = 1;
    else
        a[programIndex] = 2;
}
