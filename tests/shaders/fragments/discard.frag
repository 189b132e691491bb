// A discarded pixel keeps its zeros.
// DISPATCH: --size 5x3
// EXPECT pixels: u8 0 0 0 0 3 1 255 0 5 1 255 0 0 0 0 0 9 1 255 0
// EXPECT pixels: u8 1 3 255 0 3 3 255 0 0 0 0 0 7 3 255 0 9 3 255 0
// EXPECT pixels: u8 1 5 255 0 0 0 0 0 5 5 255 0 7 5 255 0 0 0 0 0
// EXPECT counter: u32 10
#version 460
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer Counter { uint counter; };
void main() {
    uvec2 at = uvec2(gl_FragCoord);
    if ((at.x + at.y) % 3 == 0) discard;
    atomicAdd(counter, 1);
    colour = vec4(gl_FragCoord.xy * 2 / 255, 7, -1);
}
