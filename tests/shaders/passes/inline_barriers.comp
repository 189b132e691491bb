// Only a function that holds a barrier is inlined.
// PASSES: inline-barriers
// CHECK: fn @shader.invocation
// CHECK-NOT: call @shader.wait
// CHECK: barrier
// CHECK: call @shader.twice
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
void wait() { barrier(); }
uint twice(uint x) { return 2 * x; }
void main() { wait(); data[0] = twice(data[1]); }
