// An index that is made of an offset in bytes is linear, and still wraps as the offset does.
// BIND data: u32 0..16
// EXPECT copy: u32 3..11 1..9
// COMPILE: --target=avx2-i32x8 --dump-after=prepare
// CHECK: and .* 1073741823
// CHECK-NOT: lshr .* 2:i32
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Data { uint data[]; };
layout(binding = 1) buffer Copy { uint copy[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    copy[i] = data[(i * 4 + 12) >> 2];
    copy[8 + i] = data[(((i + 0x40000000u) << 2) + 4) >> 2];
}
