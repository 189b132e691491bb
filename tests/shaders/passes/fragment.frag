// A helper does not store, and the colour becomes a pixel.
// PASSES: fragment
// CHECK: if rare
// CHECK: store
// CHECK-COUNT-4: round_to_int
#version 460
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer Out { uint mark; };
void main() { mark = 1; colour = vec4(1); }
