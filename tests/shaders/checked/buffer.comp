// Two subgroups of four.
// BIND data: u32 0..8
// RUN: --check --width 4
// CHECK: [24, 28, 32, 36]
// CHECK: mask: [1, 0, 1, 1]
// CHECK: workgroup: [0, 0, 0]
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    if (i != 5) data[i + 2] = i; //~ error: of `data`, which has 32 bytes, in lane 2
}
