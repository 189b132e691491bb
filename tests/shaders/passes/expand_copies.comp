// A loop copies, and another clears what is out of bounds.
// PASSES: expand-copies
// CHECK-NOT: shader copy
// CHECK: if likely
// CHECK: loop
// CHECK: load
// CHECK: else
// CHECK: loop
// CHECK: store .* 0:i32
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
struct Page { uint words[100]; };
layout(binding = 1) buffer Pages { Page pages[]; };
void main() { pages[1] = pages[0]; }
