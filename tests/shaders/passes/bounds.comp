// PASSES: bounds
// CHECK-NOT: shader holds
// CHECK: shader count
// CHECK: ult
// COMPILE: --unchecked --dump-after=bounds
// CHECK-NOT: shader holds | shader count | = ult
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[gl_LocalInvocationIndex] = 1; }
