// PASSES: barriers
// CHECK: foreach
// CHECK-NOT: barrier
// CHECK: foreach
// CHECK-NOT: foreach
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[gl_LocalInvocationIndex] = 1; barrier(); data[0] = data[5]; }
