// A gang in which no lane hits does not compare or blend either.
// PASSES: optimise, widen, simplify, promote, simplify, dead-code, skip-further
// CHECK: sqrt
// CHECK-NOT: yield
// CHECK: select
// CHECK-NOT: yield
// CHECK: select
// CHECK-NOT: yield
// CHECK: select

static inline float distance(float along, uniform float size) {
    if (along < size)
        return -1;
    return along - sqrt(along - size);
}

unmasked int nearest_hit(float along, uniform float sizes[], uniform int count) {
    float nearest = 1e30;
    int hit = -1;
    for (uniform int i = 0; i < count; i++) {
        float t = distance(along, sizes[i]);
        if (t > 0 && t < nearest) {
            nearest = t;
            hit = i;
        }
    }
    return hit;
}
