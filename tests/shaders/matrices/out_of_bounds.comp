// Elements past the end of a buffer are read as zeros, and not written.
// BIND source: f32 1..21
// BIND target: f32 9*60
// EXPECT target: f32 1 2 3 4 5 6 7 8 9..17 17 18 19 20 0*40
// RUN: --width 8
// RUN: --width 8 --interpret
// RUN: --width 64 -O0
#version 460
#include "matrices.glsl.h"
layout(binding = 0) buffer Source { float source[]; };
layout(binding = 1) buffer Target { float target[]; };
void main() {
    SUMS(float, 8, 8) sums;
    coopMatLoad(sums, source, 0, 8, ROWS);
    coopMatStore(sums, target, 0, 8, ROWS);
    coopMatStore(sums, target, 4000000000u, 8, ROWS);
}
