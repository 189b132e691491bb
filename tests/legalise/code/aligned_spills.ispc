// Where many vectors may be spilled, none spans two cache lines.
// COMPILE: --target=avx2-i32x8
// CHECK: andq $-32, %rsp

extern "C" void clobber();
export void keep(varying float *uniform x) {
    float squares[24];
#pragma unroll
    for (uniform int i = 0; i < 24; i++)
        squares[i] = x[i] * x[i] + 1;
    clobber();
#pragma unroll
    for (uniform int i = 0; i < 24; i++)
        x[i] = squares[i];
}
