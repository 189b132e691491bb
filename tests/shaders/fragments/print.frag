// A helper prints nothing.
// DISPATCH: --size 3x1
#version 460
#extension GL_EXT_debug_printf : require
void main() { if (gl_FragCoord.x < 1) discard; debugPrintfEXT("%.1v2f", gl_FragCoord.xy); }
