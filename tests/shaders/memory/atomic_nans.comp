// Atomic bounds of shared floats pass over NaNs.
// BIND Data: f32 -2 nan 5 nan 0 0
// EXPECT Data: f32 -2 nan 5 nan -2 5
#version 460
#extension GL_EXT_shader_atomic_float2 : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { float values[4], results[2]; };
shared float least, most;
void main() {
    least = 100, most = values[3];
    barrier();
    atomicMin(least, values[gl_LocalInvocationIndex]);
    atomicMax(most, values[gl_LocalInvocationIndex]);
    barrier();
    results = float[](least, most);
}
