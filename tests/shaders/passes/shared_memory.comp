// PASSES: shared-memory
// CHECK: fn @shader.invocation
// CHECK: var align 64
// CHECK: fill_bytes
// CHECK-NOT: -> shared
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[16];
void main() { tile[gl_LocalInvocationIndex] = 1; barrier(); data[0] = tile[5]; }
