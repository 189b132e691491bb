// PASSES: combine-atomics
// CHECK: reduce_add
// CHECK-NOT: per_lane
// CHECK: atomic add
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { atomicAdd(data[0], gl_LocalInvocationIndex); }
