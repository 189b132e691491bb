// Shared blocks are views of one memory, each with its own layout and bounds.
// RUN: --target=sse2-i32x4
// RUN: --target=avx2-i32x16
// RUN: --target=neon-i32x4
// RUN: --target=avx2-i32x8 --interpret
// EXPECT sums: u32 14 126 366 734 0 0 0 0 14 126 366 734 0 0 0 0
#version 460
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
layout(binding = 0) writeonly buffer Sums { uint sums[]; };
shared Words { uint words[20]; };
shared Quads { layout(offset = 16) uvec4 quads[4]; };
shared Bytes { uint8_t bytes[4]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    words[i + 4] = i * i;
    words[0] = 0x100;
    barrier();
    uvec4 quad = quads[i % 8];
    sums[i] = (quad.x + quad.y + quad.z + quad.w) * uint(bytes[1]);
}
