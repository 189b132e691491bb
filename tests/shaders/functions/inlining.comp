// A large function with many calls stays one, but its only call in a loop is inlined.
// PASSES: prepare
// CHECK: fn @shader.invocation
// CHECK-COUNT-16: call @shader.large
// CHECK: loop
// CHECK-NOT: call
#version 460
#define FOUR(step) step step step step
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
float large(float x) { FOUR(FOUR(FOUR(x = abs(x * x - 0.7);))) return x; }
void main() {
    float x = data[gl_GlobalInvocationID.x];
    FOUR(FOUR(x = large(x);))
    while (x < 0.5) x = large(x);
    data[gl_GlobalInvocationID.x] = x;
}
