// RUN: --target=sse2-i32x4 --check
// CHECK: values: [2.0, ?, 2.0, 2.0]
export void run() {
    float x;
    if (programIndex != 1)
        x = 1;
    float twice = x * 2;
    print("%\n", twice); //~ error: an uninitialised value is printed, in lane 1
}
