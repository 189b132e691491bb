// The choice of a width sees into a function that is not inlined: this loop waits on its long chain.
// COMPILE: --target=avx2 --skip-pass=inline --dump-after=widen
// CHECK: module gang width 16 | module gang width 32
#version 460
#define TWICE(step) step step
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
float chain(float x) { TWICE(TWICE(TWICE(TWICE(x = abs(x * x - 0.7);)))) return x; }
void main() {
    vec4 kept = vec4(data[gl_GlobalInvocationID.x]) * vec4(1, 2, 3, 4);
    for (int i = 0; i < 1000; i++) kept.x = chain(kept.x);
    data[gl_GlobalInvocationID.x] = dot(kept, kept);
}
