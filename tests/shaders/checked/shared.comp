// Two subgroups of four.
// BIND data: u32 0..8
// RUN: --check --width 4
// CHECK: subgroup: 1
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[8];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[2 * i] = i; //~ error: out of bounds: the index 8 among 8, in lane 0
}
