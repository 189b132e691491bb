// A varying branch becomes a mask.
// PASSES: optimise, widen
// CHECK: boolx8 = flt
// CHECK: store .*, .*, 

export void f(uniform float a[]) {
    if (a[programIndex] < 0)
        a[programIndex] = 0;
}
