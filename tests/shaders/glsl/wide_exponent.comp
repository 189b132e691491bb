// All 64 bits of an exponent count.
// BIND exponents: i32 2 0 -1 -1 0 -1 0 1
// EXPECT results: f32 12 1.5 0 inf
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer In { int64_t exponents[]; };
layout(binding = 1) buffer Out { float results[]; };
spirv_instruction(set = "GLSL.std.450", id = 53) float scaled(float x, int64_t exponent);
void main() { results[gl_LocalInvocationIndex] = scaled(3.0, exponents[gl_LocalInvocationIndex]); }
