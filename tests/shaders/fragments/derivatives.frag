// Derivatives span quads, which hang over the odd edges, and helpers never store.
// RUN: --target=avx2-i32x8 --check
// RUN: --width 4
// RUN: --width 16
// RUN: --width 64
// DISPATCH: --size 5x3
// EXPECT pixels: u8 1 0 1 3 1 1 1 3 0 0 0 0 5 9 5 3 9 16 9 3
// EXPECT pixels: u8 2 0 1 3 2 1 1 3 0 0 0 0 10 9 5 3 18 16 9 3
// EXPECT pixels: u8 3 0 3 3 3 1 3 3 0 0 0 0 15 9 15 3 27 16 27 3
// EXPECT counter: u32 12
#version 460
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer Counter { uint counter; };
void main() {
    uvec2 at = uvec2(gl_FragCoord);
    if (at.x == 2) demote;
    float area = at.x * at.x * (at.y + 1);
    colour = vec4(dFdxFine(area), dFdyFine(area), dFdxCoarse(area), fwidth(gl_FragCoord.x + 2 * gl_FragCoord.y)) / 255;
    atomicAdd(counter, 1);
}
