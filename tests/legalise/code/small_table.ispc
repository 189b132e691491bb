// A small table is looked up in registers.
// COMPILE: --target=avx2-i32x8
// COMPILE: --target=avx512skx-x16
// CHECK: vperm
// CHECK-NOT: vgather | vinsertps | vpinsrd
// COMPILE: --target=neon-i32x4
// CHECK: tbl

static const uniform float squares[12] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121};

float square(int index) { return squares[index]; }
