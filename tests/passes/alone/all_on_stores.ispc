// One test serves both scatters.
// PASSES: optimise, widen, tidy, all-on-stores
// CHECK: = all
// CHECK-COUNT-2: scatter
// CHECK: } else {
// CHECK-COUNT-2: scatter

export void put(uniform float a[], uniform float b[], const uniform int indices[]) {
    int at = indices[programIndex];
    if (at >= 0) {
        a[at] = 1;
        b[at] = 2;
    }
}
