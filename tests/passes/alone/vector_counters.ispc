// The loop has no splat of its counter.
// PASSES: optimise, widen, tidy, vector-counters
// CHECK: loop
// CHECK-NOT: splat
// CHECK: add .*, 1:i32x

export void nearest(uniform int n, const varying float *uniform distances, varying int *uniform best) {
    float least = 1e9;
    int at = -1;
    for (uniform int i = 0; i < n; i++) {
        at = distances[i] < least ? i : at;
        least = min(least, distances[i]);
    }
    *best = at;
}
