// A loop that would be too long to unroll unasked.
// COMPILE: --target=avx2-i32x8 --dump-after=prepare
// CHECK-NOT: loop
#version 460
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float data[]; };
void main() {
    float x = data[gl_GlobalInvocationID.x];
    [[unroll]] for (int i = 0; i < 400; i++)
        x = x * x + float(i);
    data[gl_GlobalInvocationID.x] = x;
}
