// Each invocation prints a line.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 6) in;
void main() {
    int i = int(gl_LocalInvocationIndex);
    if (i % 4 == 1) debugPrintfEXT("%3d %u %#06x %.2v2f %e %g 5.x%% %lu %ul", -i, i, 250 + i, vec2(i, 0.5), 1.5 * i,
        float16_t(0.25), 1ul << 40, 255ul);
    barrier();
    if (i == 0) debugPrintfEXT("%d \"%s\" %d\n", true);
}
