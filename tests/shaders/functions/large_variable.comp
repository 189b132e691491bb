// A large variable of a function that is not inlined is on the heap too.
// EXPECT results: u32 1 7 13 19
// COMPILE: --target=avx2-i32x8 --skip-pass=inline --dump-after=heap
// CHECK: call @malloc
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint results[]; };
uint through_memory(uint x) { uint room[20000]; room[x * 1000] = 3 * x; return room[x * 1000]; }
uint twice(uint x) { return through_memory(x) + through_memory(x); }
void main() { results[gl_LocalInvocationIndex] = twice(gl_LocalInvocationIndex) + 1; }
