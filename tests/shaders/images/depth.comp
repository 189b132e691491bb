// Each texel is compared, and then they are blended. A reference is clamped for a normalised format.
// FLAGS: --sampler above=nearest,clamp,greater
// BIND depths: f32[2,2] 0.1 0.3 0.5 0.7
// BIND above: u16[1,2,2] 0 65535 0 0
// EXPECT results: f32 0.5 1 0.25 1 0 0 1 1 0 0
#version 460
layout(binding = 0) uniform sampler2DShadow depths;
layout(binding = 1) uniform sampler2DArrayShadow above;
layout(binding = 2) buffer Out { float results[]; };
void main() {
    results[0] = textureLod(depths, vec3(0.5, 0.5, 0.4), 0);
    results[1] = textureLod(depths, vec3(0.25, 0.25, 0.1), 0);
    results[2] = textureProjLod(depths, vec4(1, 1, 1.2, 2), 0);
    results[3] = texture(above, vec4(0.25, 0.25, 0, 2));
    results[4] = texture(above, vec4(0.75, 0.25, 0, 2));
    results[5] = texture(above, vec4(0.25, 0.25, 0, 0));
    vec4 four = textureGather(depths, vec2(0.5), 0.4);
    for (int i = 0; i < 4; i++) results[6 + i] = four[i];
}
