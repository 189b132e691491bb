// Two subgroups of four.
// BIND data: u32 0..8
// RUN: --check --width 4
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    if (i < 6) barrier(); //~ error: lane 2 of subgroup 1 does not
}
