// An unsigned index is made linear in 64 bits, with room for the lanes that are below zero.
// FLAGS: --target=avx2-i32x8 --unchecked
// PASSES: optimise
// CHECK-NOT: 1048576
// PASSES: optimise, linear-indices
// CHECK: add .* 1048576:i32
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint shift; float a[]; };
void main() { a[gl_GlobalInvocationID.x + shift] = 1; }
