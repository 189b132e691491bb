// A masked scatter is scalar stores with no branch, and needs no choice of address for each lane.
// FLAGS: --skip-pass=all-on-stores
// COMPILE: --target=avx2-i32x8
// CHECK-NOT: .LBB
// CHECK: vperm
// CHECK-NOT: .LBB | testb $2

void put(uniform float values[], int index, float value) { values[index] = value; }
