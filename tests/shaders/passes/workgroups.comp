// PASSES: workgroups
// CHECK: noinline fn @workgroups.workgroups
// CHECK: exported fn @workgroups(
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[gl_GlobalInvocationID.x] = 1; }
