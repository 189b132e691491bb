// The reader knows no format.
// FLAGS: --format picture=rg16
// COMPILE: --dump-after=front-end
// CHECK: shader image_read
// PASSES: images
// CHECK-NOT: image_read
// CHECK: shader field
// CHECK: shader address
// CHECK: [0 x .* by 4]
#version 460
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Out { vec4 result; };
void main() { result = texelFetch(picture, ivec2(1), 0); }
