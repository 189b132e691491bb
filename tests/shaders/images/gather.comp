// Projection, and gathering with one offset and with four.
// BIND picture: f32[4,4] 0..16
// EXPECT results: f32 13 14 10 9 0 6 9 15 6 6 7 7
#version 460
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Out { vec4 results[]; };
void main() {
    results[0] = textureGatherOffset(picture, vec2(0.5), ivec2(0, 1));
    results[1] = textureGatherOffsets(picture, vec2(0.5), ivec2[](ivec2(-1, -1), ivec2(1, 0), ivec2(0, 1), ivec2(5, 5)));
    results[2].xy = textureProjLod(picture, vec3(2.5, 1.5, 4), 0).rr;
    results[2].zw = textureProjLodOffset(picture, vec4(2.5, 1.5, 9, 4), 0, ivec2(1, 0)).rr;
}
