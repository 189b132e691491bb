// FLAGS: --levels picture=2 --format picture=rgba8
#version 460
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) out vec4 colour;
void main() { colour = texture(picture, gl_FragCoord.xy); } //~ error: an implicit level is not supported
