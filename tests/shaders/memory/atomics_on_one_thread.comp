// With one thread no update takes a lock, and lanes that meet still all count.
// DISPATCH: --groups 3 --threads 1
// BIND counts: u32 0*5
// BIND own: u32 0*16
// EXPECT counts: u32 12 24 0 0 12
// EXPECT own: u32 3*16
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Counts { uint counts[]; };
layout(binding = 1) buffer Own { uint own[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    atomicAdd(counts[i % 4 * (i % 4) % 8], 1);
    atomicAdd(own[i], 1);
}
