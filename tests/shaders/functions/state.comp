// A function that is not inlined reaches buffers, push constants, shared memory, globals and system values.
// DISPATCH: --groups 2
// BIND push: u32 1000
// BIND data: u32 0..12
// EXPECT data: u32 3151002 1151003 4151004 3151005 1151006 4151007 3151108 1151109 4151110 3151111 1151112 4151113
#version 460
layout(local_size_x = 6) in;
layout(push_constant) uniform Push { uint base; };
layout(binding = 0) buffer Data { uint data[]; };
shared uint total;
uint calls = 0;
const uint DIGITS[3] = uint[](3, 1, 4);
uint place() { calls++; return gl_GlobalInvocationID[data.length() - 12]; }
void add(inout uint sum) { sum += data[place()] + base + 100 * gl_WorkGroupID.x; atomicAdd(total, gl_LocalInvocationIndex); }
void main() {
    uint sums[2] = uint[](0, 0);
    total = 0;
    barrier();
    add(sums[gl_LocalInvocationIndex % 2]);
    barrier();
    uint at = place();
    data[at] = sums[0] + sums[1] + calls + 10000 * total + 1000000 * DIGITS[at % 3];
}
