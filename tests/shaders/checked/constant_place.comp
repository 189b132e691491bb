// A read at a constant place of a buffer that nothing writes is checked too.
// BIND given: u32 1
// BIND taken: u32 0
// RUN: --check
#version 460
layout(binding = 0) buffer Given { uint given[]; };
layout(binding = 1) buffer Taken { uint taken; };
void main() {
    taken = given[3]; //~ error: at offset 12 of `given`, which has 4 bytes
}
