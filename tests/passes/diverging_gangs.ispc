// Registers would hold four gangs here, but each would wait for the slowest lane of them all.
// COMPILE: --target=avx512skx-x16 --dump-after=tidy
// CHECK: f32x32 = fmul
// CHECK-NOT: f32x64

export void escapes(uniform int n, uniform int most, uniform int counts[]) {
    foreach (i = 0 ... n) {
        float z = i;
        int k;
        for (k = 0; k < most && z < 4; k++)
            z = z * z * z + 0.25f;
        counts[i] = k;
    }
}
