// The function gets the address of a global, and the value of an input.
// PASSES: globals
// CHECK: fn @shader.step.fn0(%0: varying i32, %1: ptr)
// CHECK-NOT: = global
// CHECK: fn @shader.invocation
// CHECK-NOT: global @seed
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
uint seed;
void step() { seed = gl_LocalInvocationIndex; }
void main() { step(); data[0] = seed; }
