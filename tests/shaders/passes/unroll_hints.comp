// A hint unrolls the loop whose counter frees a variable, and not the long one around it, here or in LLVM.
// COMPILE: --target=avx2-i32x8
// CHECK-COUNT-32: vsqrtps
#version 460
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float data[]; };
void main() {
    float sums[32];
    [[unroll]] for (int i = 0; i < 32; i++) sums[i] = i + gl_LocalInvocationIndex;
    [[unroll]] for (int turn = 0; turn < 8; turn++) {
        float step = data[turn];
        [[unroll]] for (int i = 0; i < 32; i++) sums[i] = sqrt(sums[i] + step) * step + 2;
    }
    float total = 0;
    [[unroll]] for (int i = 0; i < 32; i++) total += sums[i];
    data[gl_LocalInvocationIndex] = total;
}
