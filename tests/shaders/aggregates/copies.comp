// A copy keeps its values when its source is written, whatever the layouts, and is zeros out of bounds.
// RUN: --target=sse2-i32x4
// RUN: --target=avx2-i32x16
// RUN: --target=neon-i32x4
// RUN: --target=avx2-i32x8 --interpret
// BIND pages: i32 0..70 1
// BIND pages: f32 1 2 3 4
// BIND pages: i32 100..170 0
// BIND pages: f32 5 6 7 8
// EXPECT pages: i32 100..170 0
// EXPECT pages: f32 5 6 7 8
// EXPECT pages: i32 -1 1..70 1
// EXPECT pages: f32 1 2 3 4
// EXPECT turned: i32 0..70 1
// EXPECT turned: f32 1 3 2 4
// EXPECT results: i32 0 1 3 0 7 1 9 169
#version 460
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 1) in;
struct Page { int words[70]; bool is_marked; mat2 turn; };
layout(binding = 0, scalar) buffer Pages { Page pages[]; };
layout(binding = 1) buffer Results { int results[]; };
layout(binding = 2, scalar, row_major) buffer Turned { Page turned; };
shared Page seen;
int word(Page page, int at) { return page.words[at]; }
Page changed(Page page) { page.words[1] = 7; return page; }
void main() {
    int i = int(gl_WorkGroupID.x);
    Page first = pages[i], missing = pages[i + 2];
    pages[0].words[0] = 9;
    results[0] = word(first, i);
    results[1] = int(first.is_marked);
    turned = first;
    results[2] = int(turned.turn[1][0]);
    results[3] = missing.words[i + 5];
    results[4] = changed(first).words[1];
    results[5] = first.words[1];
    seen = pages[0];
    pages[0] = pages[1];
    results[6] = seen.words[i];
    results[7] = word(pages[0], 69);
    first.words[0] = -1;
    pages[1] = first;
}
