// Vectors at fixed places in several registers are transposed, with no permute across halves.
// COMPILE: --target=avx2-i32x8 --opt=no-overlap --unchecked
// CHECK-NOT: vpermps
// CHECK: vunpck | vshufps
// CHECK-NOT: vpermps
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Data { vec4 data[]; };
layout(binding = 1) buffer Sums { float sums[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    vec4 v = data[gl_WorkGroupID.x * 16 + i / 4 * 8 + i % 4];
    sums[gl_GlobalInvocationID.x] = v.x * v.y + v.z / v.w;
}
