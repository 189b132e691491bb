// RUN: --target=sse2-i32x4 --check
// CHECK: offsets in bytes: [0, 8, 16, 24]
// CHECK: mask: [0, 1, 1, 1]
uniform int table[5];

export void run() {
    if (programIndex > 0)
        table[2 * programIndex] = 1; //~ error: out of bounds: a write of 4 bytes at offset 24 of `table`, which has 20 bytes, in lane 3
}
