// A reversed run is one load and one permute.
// COMPILE: --target=avx2-i32x8 --dump-after=legalise
// CHECK-COUNT-1: = load
// CHECK: = permute
// CHECK-NOT: = load | = gather | = insert

unmasked void mirror(const uniform float from[], uniform float to[]) {
    to[programIndex] = from[programCount - 1 - programIndex];
}
