// COMPILE: --target=avx2-i32x8 --woff --no-internal-export-functions --dump-after=specialise
struct Pair { float first, second; };
static uniform float weights[3] = {2, 3, 5};

static void scale(Pair &pair, uniform int k) { pair.second *= weights[k]; }

// The call is inlined, the loop unrolled, the array split, and the table that nothing writes is folded.
// CHECK: fn @folded
// CHECK-NOT: var | loop | call | global
// CHECK: fmul .* 5.0
// CHECK-NOT: var | loop | call | global
// CHECK: return
export void folded(uniform float a[]) {
    Pair pairs[3];
    float sum = 0;
    for (uniform int k = 0; k < 3; k++) {
        pairs[k].second = a[k * programCount + programIndex];
        scale(pairs[k], k);
        sum += pairs[k].second;
    }
    a[programIndex] = sum;
}
