// A second load of a place takes the value of the first, unless a store may have changed it.
// PASSES: optimise
// CHECK: mul nsw %7, %8
// PASSES: optimise, reuse-loads
// CHECK: mul nsw %7, %7
// CHECK: store
// CHECK: %12: i32 = load
// CHECK: store .*, %12

export void f(uniform int a[], uniform int b[]) {
    b[programIndex] = a[programIndex] * a[programIndex];
    b[programIndex + 8] = a[programIndex];
}
