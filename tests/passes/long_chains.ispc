// A body that is one long chain of operations runs on four registers at once, and a short one does not.
// COMPILE: --target=avx2-i32x8 --dump-after=tidy
// CHECK: fn @chain
// CHECK: f32x32 = load
// CHECK: fn @brief
// CHECK-NOT: f32x16 | f32x32

export void chain(uniform float x[], uniform int n) { foreach (i = 0 ... n) x[i] = exp(1 / log(sqrt(x[i]))); }
export void brief(uniform float x[], uniform int n) { foreach (i = 0 ... n) x[i] = 2 * x[i] + 1; }
