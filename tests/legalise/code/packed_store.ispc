// A packed store is a permute from a table, or one instruction, and has no branch for each lane.
// COMPILE: --target=avx2-i32x8
// CHECK: vperm
// CHECK: maskmov
// COMPILE: --target=avx512skx-x16
// CHECK: compress
// COMPILE: --target=sse4-i32x4
// CHECK: pshufb
// CHECK-NOT: je | jb | ja | jne
// CHECK: ret
// COMPILE: --target=neon-i32x4
// CHECK: tbl
// CHECK-NOT: tbz | tbnz | b.eq | b.ne
// CHECK: ret

uniform int keep(uniform float to[], float value) { return packed_store_active(to, value); }
