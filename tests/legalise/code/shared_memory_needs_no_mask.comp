// No other thread sees a workgroup's memory, so a store under a mask is a blend.
// COMPILE: --target=avx2-i32x8
// CHECK-NOT: vpmaskmov | vmaskmov
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[64]; };
shared uint odd[64];
void main() {
    uint t = gl_LocalInvocationIndex;
    if (t % 3 == 1) odd[t] = t;
    barrier();
    if (t == 0) data[0] = odd[data[1] % 64];
}
