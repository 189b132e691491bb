// The spans 1, 2 and 4 get copies in which the partner is a constant away.
// PASSES: optimise, small-strides, simplify
// CHECK: xor .*, 1:i32
// CHECK: xor .*, 2:i32
// CHECK: xor .*, 4:i32
// CHECK: xor %.*, %

export void exchange(uniform int n, uniform int span, const uniform float from[], uniform float to[]) {
    foreach (i = 0 ... n)
        to[i] = from[i] - from[i ^ span];
}

// CHECK: fn @axpy
// CHECK: eq %1, 1:i32
// CHECK-COUNT-2: foreach
// CHECK: fn @rows
// CHECK-COUNT-1: foreach
export void axpy(uniform int n, uniform int step, const uniform float x[], uniform float y[]) {
    foreach (i = 0 ... n)
        y[i] += x[i * step];
}

export void rows(uniform int n, uniform int length, const uniform float x[], uniform float y[]) {
    foreach (i = 0 ... n)
        for (uniform int k = 0; k < length; k++)
            y[i] += x[i * length + k];
}
