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
