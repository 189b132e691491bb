// The first index is always within the tile, and the second is not.
// PASSES: known-bounds
// CHECK: fn @shader.invocation
// CHECK-COUNT-1: ult .* 18:i32
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[18];
void main() { tile[gl_LocalInvocationID.x + 2] = tile[gl_LocalInvocationID.x + 3]; }
