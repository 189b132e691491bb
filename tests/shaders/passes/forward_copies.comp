// Of all the copies, only that stays whose source is written while it is still needed.
// FLAGS: --opt=no-overlap
// PASSES: forward-copies
// CHECK: fn @shader.invocation
// CHECK-COUNT-1: shader copy
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
struct Page { uint words[100]; };
layout(binding = 1) buffer Pages { Page pages[]; };
uint word(Page page, uint at) { return page.words[at]; }
void main() {
    uint i = gl_LocalInvocationIndex;
    data[i] = word(pages[i], i);
    Page old = pages[0];
    pages[0].words[i] = 0;
    data[i + 16] = word(old, i);
}
