// The sample mask scales the pixel.
// FLAGS: --samples 4
// DISPATCH: --size 5x3
// EXPECT pixels: u8 0 0 0 0 50 15 0 25 50 15 0 25 100 30 0 50 50 15 0 25
// EXPECT pixels: u8 0 0 0 0 50 15 0 25 50 15 0 25 100 30 0 50 50 15 0 25
// EXPECT pixels: u8 0 0 0 0 50 15 0 25 50 15 0 25 100 30 0 50 50 15 0 25
#version 460
layout(location = 0) out vec4 colour;
void main() {
    uvec2 at = uvec2(gl_FragCoord);
    gl_SampleMask[at.x / 100] = int(at.x) + 16;
    colour = vec4(200, gl_SampleMaskIn[0] * 4, 0, 100) / 255;
}
