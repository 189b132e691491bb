// Gangs run at once although they carry a maximum, and the Q15 product stays in 16 bits.
// COMPILE: --target=avx2-i32x8
// CHECK: vpmulhrsw .*ymm
// CHECK-NOT: vpmulld

export uniform int scale(uniform int16 samples[], uniform int16 gain, uniform int n) {
    int peak = 0;
    foreach (i = 0 ... n) {
        int16 scaled = (int16)clamp(((int)samples[i] * gain + 0x4000) >> 15, -32768, 32767);
        samples[i] = scaled;
        peak = max(peak, abs((int)scaled));
    }
    return reduce_max(peak);
}
