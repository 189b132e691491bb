// The width is still a symbol.
// PASSES: prepare
// CHECK: width ?
// CHECK-NOT: call | = shader
// CHECK: store .* 42:i32
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
uint twice(uint x) { return 2 * x; }
void main() { data[0] = twice(21); }
