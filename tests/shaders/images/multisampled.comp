// Each sample is a layer. One that the image lacks reads as zero.
// FLAGS: --samples stack=2
// RUN: --target=sse2-i32x4
// RUN: --target=avx2-i32x16
// RUN: --target=neon-i32x4
// RUN: --target=avx2-i32x8 --interpret
// BIND picture: i32[4,1,2] 1..9
// BIND stack: i32[6,1,1] 10..16
// BIND canvas: i32[2,1,1] 0 0
// EXPECT results: i32 2 4 6 8 0 12 13 0 0 0 421 23
// EXPECT canvas: i32 5 6
#version 460
layout(local_size_x = 5) in;
layout(binding = 0) uniform isampler2DMS picture;
layout(binding = 1) uniform isampler2DMSArray stack;
layout(binding = 2, r32i) uniform writeonly iimage2DMS canvas;
layout(binding = 3) buffer Out { int results[]; };
void main() {
    int i = int(gl_LocalInvocationIndex);
    results[i] = texelFetch(picture, ivec2(1, 0), i).r;
    results[5 + i] = texelFetch(stack, ivec3(0, 0, 1), i).r;
    results[10] = 100 * textureSamples(picture) + 10 * textureSize(picture).x + textureSize(picture).y;
    results[11] = 10 * textureSamples(stack) + textureSize(stack).z;
    imageStore(canvas, ivec2(0), i, ivec4(5 + i));
}
