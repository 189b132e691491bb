// The faces are +x, -x, +y, -y, +z and -z. Linear filtering goes over their edges.
// TOLERANCE: 1e-4
// FLAGS: --sampler blocky=nearest
// BIND sky: f32[6,2,2] 0..24
// BIND blocky: f32[12,2,2] 0..48
// BIND directions: f32 2 1 1 0 -2 1 1 0 1 2 1 0 1 -2 1 1 1 1 2 1 1 1 -2 9
// EXPECT nearest: f32 0 5 11 37 41 44
// EXPECT linear: f32 0 5 11 13 17 20
// EXPECT edges: f32 9.5 11.5 13.5 18.5 5.25 9.75 2 3 1 0
#version 460
layout(local_size_x = 6) in;
layout(binding = 0) uniform samplerCube sky;
layout(binding = 1) uniform samplerCubeArray blocky;
layout(binding = 2) buffer In { vec4 directions[]; };
layout(binding = 3) buffer Nearest { float nearest[]; };
layout(binding = 4) buffer Linear { float linear[]; };
layout(binding = 5) buffer Edges { float edges[]; };
const vec3 EDGES[6] = vec3[](vec3(1, 0, 1), vec3(-1, 0, 1), vec3(0, 1, 1), vec3(0, -1, -1), vec3(1, 1, 0), vec3(-1, -1, 0));
void main() {
    uint i = gl_LocalInvocationIndex;
    nearest[i] = textureLod(blocky, directions[i], 0).r;
    linear[i] = textureLod(sky, directions[i].xyz, 0).r;
    edges[i] = textureLod(sky, EDGES[i], 0).r;
    if (i < 4) edges[6 + i] = textureGather(sky, vec3(1, 0, 0))[i];
}
