// Two subgroups of four.
// BIND data: u32 0..8
// RUN: --check --width 4
// CHECK: lane 0
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[8];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = i; data[i] = tile[i ^ 1]; //~ error: race on shared memory
}
