// Two subgroups of four.
// BIND data: u32 0..8
// RUN: --check --width 4
// CHECK: indices: [4, 5, 6, 7]
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    uint rows[2][4]; rows[0][i] = i; //~ error: the index 4 among 4
}
