// An invocation that a function has discarded stores nothing afterwards.
// DISPATCH: --size 4x1
// EXPECT pixels: u8 0*8 2 0 0 255 3 0 0 255
// EXPECT marks: u32 0 0 1 1
#version 460
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer Marks { uint marks[]; };
uint inner(uint x) { if (x == 0) discard; if (x == 1) demote; return x; }
void paint(uint x) { colour = vec4(inner(x) / 255.0, 0, 0, 1); marks[x] = 1; }
void main() { paint(uint(gl_FragCoord.x)); }
