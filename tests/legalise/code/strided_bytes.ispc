// Interleaved bytes are shuffled apart, and worked on in 16-bit lanes.
// COMPILE: --target=sse4-i32x8
// COMPILE: --target=avx2-i32x8
// CHECK-NOT: pinsrb | pmulld | pmaddwd
// CHECK: pshufb
// CHECK: pmullw
// CHECK-NOT: pinsrb | pmulld | pmaddwd

export void grey(uniform int count, const uniform uint8 rgb[], uniform uint8 luma[]) {
    foreach (i = 0 ... count) {
        int r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
        luma[i] = (77 * r + 150 * g + 29 * b) >> 8;
    }
}
