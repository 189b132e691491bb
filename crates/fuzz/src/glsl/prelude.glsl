#version 460
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = SIZE_X, local_size_y = SIZE_Y) in;
const uint SIZE = SIZE_X * SIZE_Y, ALL = SIZE * GROUP_COUNT;
struct Item { uint m0; uint m1; uint m2; };
layout(push_constant) uniform Push { uvec4 given; };
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 2, scalar) readonly buffer Items { Item items[]; };
layout(binding = 3) buffer OwnWords { uint own_words[]; };
layout(binding = 4) buffer OwnBytes { uint8_t own_bytes[]; };
layout(binding = 5, scalar) buffer OwnItems { Item own_items[]; };
layout(binding = 6) buffer Totals { uint sums[4]; uint highest[4]; uint shown[]; };
// Only a host can put one buffer on two bindings. Elsewhere the shader says the same with one.
#if HOSTED
layout(binding = 7) buffer SameWords { uint same_words[]; };
#else
#define same_words own_words
#endif
shared uint tile[SIZE];
shared uint tally[4];
shared float least[4], most[4];
uint trace = 0;
#define local gl_LocalInvocationIndex
#define group (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)
#define own (group * SIZE + local)
#define column gl_GlobalInvocationID.x
// Whole numbers of this size make every float operation exact, fused or not.
#define tame(x) clamp(x, -2000.0, 2000.0)
#define tame_half(x) clamp(x, -45.0hf, 45.0hf)
