// An index of four bits, and one that rises slowly, look up in registers wherever the table is.
// COMPILE: --target=avx2-i32x8
// CHECK: nibbles:
// CHECK: vpshufb
// CHECK: stretch:
// CHECK: vperm

export void nibbles(uniform int n, const uniform uint8 table[], uniform uint8 data[]) {
    foreach (i = 0 ... n) data[i] = table[data[i] & 15];
}

export void stretch(uniform int n, uniform float step, const uniform float from[], uniform float to[]) {
    foreach (i = 0 ... n) to[i] = from[(int)(i * step)];
}
