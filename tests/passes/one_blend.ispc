// Nested branches that update a variable blend it once.
// COMPILE: --target=avx2-i32x8 --dump-after=tidy
// CHECK: fn @nearest
// CHECK-COUNT-1: = select

export void nearest(varying float *uniform best, const varying float *uniform a, const varying float *uniform b) {
    float least = *best, x = *a, y = *b;
    if (x > 0) {
        if (y > 0) {
            if (x * y < least)
                least = x / y;
        }
    }
    *best = least;
}
// CHECK: return
