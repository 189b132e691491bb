// A gather is scalar loads with no branch, unless the instruction is known to be fast.
// COMPILE: --target=avx2-i32x8
// COMPILE: --target=avx512skx-x16
// COMPILE: --target=avx512spr-x16 --opt=disable-gathers
// CHECK-NOT: vgatherd | .LBB
// CHECK: vinsertps
// CHECK-NOT: vgatherd | .LBB
// COMPILE: --target=avx512spr-x16
// CHECK: vgatherdps

float fetch(const uniform float values[], int index) { return values[index]; }
