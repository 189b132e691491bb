// A function has an instance for each image that it is given.
// FLAGS: --sampler fine=linear --sampler coarse=nearest
// BIND fine: f32[1,2] 0 8
// BIND coarse: f32[1,2] 10 20
// EXPECT result: f32 2 10
#version 460
layout(binding = 0) uniform sampler2D fine;
layout(binding = 1) uniform sampler2D coarse;
layout(binding = 2) buffer Out { vec2 result; };
float look(sampler2D picture) { return textureLod(picture, vec2(0.375, 0.5), 0).r; }
void main() { result = vec2(look(fine), look(coarse)); }
