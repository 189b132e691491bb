// A macro of a number takes a swizzle.
// EXPECT result: f32 3 6 3.5 30.5
#version 460
#define N 3
#define HALF 5e-1
layout(binding = 0) buffer Out { vec4 result; };
void main() { result = vec4(N.xx * ivec2(1, 2), HALF.rr + vec2(3.f, 3.e1)); }
