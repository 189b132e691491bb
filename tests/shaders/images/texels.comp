// Texels are converted, and kept in bounds.
// DISPATCH: --groups 2,2
// RUN: --target=sse2-i32x4
// RUN: --target=avx2-i32x16
// RUN: --target=neon-i32x4
// RUN: --target=avx2-i32x8 --interpret
// BIND picture: u8[2,3,4] 0..24
// BIND volume: i16[2,4,5,2] 0*80
// BIND counts: u32[1,2] 0 0
// EXPECT volume: i16 0 32 0 32 0 32 0 32 0 32 0 32 -2 32 -6 32 -10 32 0 32
// EXPECT volume: i16 0 32 -14 32 -18 32 -22 32 0 32 0 32 0 32 0 32 0 32 0 32
// EXPECT volume: i16 0 33 0 33 0 33 0 33 0 33 0 33 -2 33 -6 33 -10 33 0 33
// EXPECT volume: i16 0 33 -14 33 -18 33 -22 33 0 33 0 33 0 33 0 33 0 33 0 33
// EXPECT counts: u32 48 48
#version 460
layout(local_size_x = 4, local_size_y = 4, local_size_z = 2) in;
layout(binding = 0, rgba8) uniform readonly image2D picture;
layout(binding = 1, rg16i) uniform writeonly iimage3D volume;
layout(binding = 2, r32ui) uniform uimage2D counts;
void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    vec4 colour = imageLoad(picture, at.xy - 1);
    imageStore(volume, at, ivec4(round(colour.b * -255), imageSize(picture).x * 10 + imageSize(volume).z + at.z, 0, 0));
    imageAtomicAdd(counts, ivec2(at.x / 3, 0), 1);
}
