// A masked load or store of bytes has no branch for each lane.
// COMPILE: --target=sse2-i32x8 --emit-llvm-text
// COMPILE: --target=avx2-i32x8 --emit-llvm-text
// COMPILE: --target=neon-i32x8 --emit-llvm-text
// CHECK-NOT: llvm.masked
// CHECK: load <8 x i8>
// CHECK-NOT: llvm.masked
// COMPILE: --target=avx2-i32x8
// CHECK: vpextrb.*$1
// CHECK-NOT: .LBB
// CHECK: vpextrb.*$7

void copy(const uniform int8 from[], uniform int8 to[]) { to[programIndex] = from[programIndex]; }
