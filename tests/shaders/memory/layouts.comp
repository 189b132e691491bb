// Small members and row-major matrices lie where their layout says.
// BIND items: u32 0x0002aaff 0x1020304 0xffffffff 5 0x0002aaff 0x1020305 0xffffffff 5 0x0002aaff 0x1020306 0xffffffff 5
// BIND matrix: f32 1 2 3 0 4 5 6 0
// EXPECT items: u32 0xfffeaa00 0x4030201 3 6 0xfffeaa00 0x5030201 4 6 0xfffeaa00 0x6030201 5 6
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 3) in;
struct Item { uint8_t tag; int16_t delta; u8vec4 bytes; uint64_t wide; };
layout(binding = 0, scalar) buffer Items { Item items[]; };
layout(binding = 1, std140, row_major) uniform Matrix { mat3x2 matrix; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    Item item = items[i];
    items[i] = Item(item.tag + uint8_t(1), -item.delta, item.bytes.wzyx, item.wide + uint64_t(matrix[i].y));
}
