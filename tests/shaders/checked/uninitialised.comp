// Two subgroups of four.
// BIND data: u32 0..8
// RUN: --check --width 4
// CHECK: error: .* lane 2
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    uint x; if (i != 2) x = i; data[i] = x + 1; //~ error: uninitialised
}
