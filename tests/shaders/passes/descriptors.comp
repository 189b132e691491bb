// An address, a count and a push constant are parameters.
// FLAGS: --opt=no-overlap
// PASSES: descriptors
// CHECK: fn @shader.invocation(%0: i32, %1: i32, %2: ptr noalias)
// CHECK-NOT: = shader
// CHECK: fn @shader.prologue
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint at; };
void main() { data[at] = 1; }
