// Each lane may choose its own descriptor.
// RUN: --target=sse2-i32x4
// RUN: --target=avx2-i32x16
// RUN: --target=neon-i32x4
// RUN: --target=avx2-i32x8 --interpret
// BIND inputs[0]: u32 1 2
// BIND inputs[1]: u32 10
// BIND inputs[2]: u32 100 200
// EXPECT results: u32 101 110 200 100 102 100 300 100
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer In { uint values[]; } inputs[3];
layout(binding = 1) buffer Out { uint results[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    results[i] = inputs[nonuniformEXT(i % 4)].values[i / 4] + inputs[2].values[0];
}
