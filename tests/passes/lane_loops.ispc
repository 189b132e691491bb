// A short update for each active lane is written out, with no loop and no vector sum.
// COMPILE: --target=avx2-i32x8
// CHECK-NOT: tzcnt | vaddps
// CHECK-COUNT-8: vaddss
// CHECK: ret

void add(uniform float sums[], int bin, float amount) {
    foreach_active (lane)
        sums[bin] += amount;
}
