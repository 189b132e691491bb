// Two subgroups of four.
// BIND data: u32 0..8
// RUN: --check --width 4
// CHECK: error: .* lane 0
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[8];
void main() {
    uint i = gl_LocalInvocationIndex;
    if (tile[i] > 0) data[i] = 1; //~ error: uninitialised
}
