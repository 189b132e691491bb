// Work on elements, also of factors, whose halves are held as floats; arrays, functions and saturation.
// BIND data: f32 0..64 0*64
// BIND counts: i32 0*64
// EXPECT data: f32 0..64
// EXPECT data: f32 -36 -28 -20 -12 -4 4 12 20 -35 -27 -19 -11 -3 5 13 21 -34 -26 -18 -10 -2 6 14 22 -33 -25 -17 -9 -1 7 15 23
// EXPECT data: f32 -32 -24 -16 -8 0 8 16 24 -31 -23 -15 -7 1 9 17 25 -30 -22 -14 -6 2 10 18 26 -29 -21 -13 -5 3 11 19 27
// EXPECT counts: i32 2147483647*64
#version 460
#include "matrices.glsl.h"
layout(binding = 0) buffer Data { vec4 data[]; };
layout(binding = 1) buffer Counts { int counts[]; };

SUMS(float, 8, 8) doubled(SUMS(float, 8, 8) sums) { return sums + sums; }

void main() {
    if (gl_SubgroupID != 0) return;
    SUMS(float, 8, 8) all[3];
    coopMatLoad(all[0], data, 0, 2, ROWS);
    LEFT(float16_t, 8, 8) left = LEFT(float16_t, 8, 8)(1.0hf);
    for (int i = 0; i < left.length(); i++) left[i] += 0.5hf;
    const RIGHT(float16_t, 8, 8) right = RIGHT(float16_t, 8, 8)(2.0hf);
    for (uint i = 1; i < 2 + gl_NumWorkGroups.x; i++) all[i] = coopMatMulAdd(-left, right, doubled(all[i - 1]));
    coopMatStore(all[2] * 0.5 - all[0], data, 16, 2, COLUMNS);

    SUMS(int, 8, 8) most = SUMS(int, 8, 8)(2147483640);
    most = coopMatMulAdd(LEFT(int8_t, 8, 8)(-3), RIGHT(int8_t, 8, 8)(-1), most, gl_MatrixOperandsSaturatingAccumulation);
    coopMatStore(most, counts, 0, 8, ROWS);
}
