// A tiled product copies no matrix, and keeps only its sums from phase to phase.
// PASSES: matrices-in-place
// CHECK-NOT: shader copy .*true
// CHECK: load_matrix
// CHECK-NOT: shader copy
// CHECK: store_matrix
// COMPILE: --target=avx2-i32x8
// CHECK: vcvtph2ps
// CHECK: vbroadcastss
// CHECK: vfmadd.*ymm
#version 460
#include "matrices.glsl.h"
layout(binding = 0) buffer Source { float16_t source[]; };
layout(binding = 1) buffer Target { float target[]; };
shared float16_t tile[64];
void main() {
    LEFT(float16_t, 8, 8) left;
    RIGHT(float16_t, 8, 8) right;
    SUMS(float, 8, 8) sums[2];
    coopMatLoad(sums[0], target, 0, 8, ROWS);
    coopMatLoad(sums[1], target, 64, 8, ROWS);
    for (uint start = 0; start < source.length(); start += 64) {
        tile[gl_LocalInvocationIndex] = source[start + gl_LocalInvocationIndex];
        barrier();
        coopMatLoad(left, tile, 0, 8, ROWS);
        [[unroll]] for (int i = 0; i < 2; i++) {
            coopMatLoad(right, source, 64 * i, 8, ROWS);
            sums[i] = coopMatMulAdd(left, right, sums[i]);
        }
        barrier();
    }
    coopMatStore(sums[0], target, 0, 8, ROWS);
    coopMatStore(sums[1], target, 64, 8, ROWS);
}
