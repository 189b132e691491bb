// Loops over the workgroups surround the gangs, and no system value is left.
// PASSES: schedule
// CHECK: fn @shader.invocation
// CHECK: loop
// CHECK: loop
// CHECK: foreach
// CHECK-NOT: -> system
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[gl_GlobalInvocationID.x] = 1; }
