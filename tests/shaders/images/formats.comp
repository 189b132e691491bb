// Each encoding, read and written.
// TOLERANCE: 1e-6
// BIND snorm: i8 -128 64
// BIND tens: u32 0xc00003ff
// BIND small: u32 0x782003c0
// BIND halves: u16 0xc100
// BIND bytes: i8 -5
// EXPECT results: f32 -1 0.503937 0 1 1 0 0 1 1 2 1 1 -2.5 -5 0 1
// EXPECT snorm: i8 127 -32
// EXPECT tens: u32 0x400ffc00
// EXPECT small: u32 0x801c0000
// EXPECT halves: u16 0x3800
// EXPECT bytes: i8 -100
#version 460
layout(binding = 0, rg8_snorm) uniform image1D snorm;
layout(binding = 1, rgb10_a2) uniform image1D tens;
layout(binding = 2, r11f_g11f_b10f) uniform image1D small;
layout(binding = 3, r16f) uniform image1D halves;
layout(binding = 4, r8i) uniform iimage1D bytes;
layout(binding = 5) buffer Out { vec4 results[4]; };
void main() {
    results = vec4[](imageLoad(snorm, 0), imageLoad(tens, 0), imageLoad(small, 0), vec4(imageLoad(halves, 0).r, imageLoad(bytes, 0).rga));
    imageStore(snorm, 0, vec4(7, -0.25, 0, 0));
    imageStore(tens, 0, vec4(-1, 1, 0, 0.3));
    imageStore(small, 0, vec4(-1, 0.5, 2, 0));
    imageStore(halves, 0, vec4(0.5));
    imageStore(bytes, 0, ivec4(-100));
}
