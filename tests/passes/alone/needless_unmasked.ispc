// An `unmasked` that only spares blends is dropped.
// PASSES: simplify
// CHECK: unmasked
// PASSES: simplify, needless-unmasked
// CHECK-NOT: unmasked
// CHECK: return

int f(float z) {
    int n = 0;
    for (; z < 4; n++) {
        unmasked { z = z * z + 1; }
    }
    return n;
}
