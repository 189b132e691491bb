// An argument that is the same in a workgroup differs in a gang that spans several.
// DISPATCH: --groups 6
// EXPECT results: u32 0 0 1 1 4 4 9 9 16 16 25 25
#version 460
layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { uint results[]; };
uint times_own(uint x) { return x * gl_WorkGroupID.x; }
void main() { results[gl_GlobalInvocationID.x] = times_own(gl_WorkGroupID.x); }
