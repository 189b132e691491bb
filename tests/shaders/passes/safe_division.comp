// PASSES: safe-division
// CHECK: umax .* 1:i32
// CHECK: udiv
// CHECK-NOT: umax
// CHECK: udiv .* 3:i32
// RUN: --width 4
// BIND data: u32 6 0
// EXPECT data: u32 2 0
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[0] = data[0] / data[1] / 3; }
