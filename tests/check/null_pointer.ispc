// RUN: --target=sse2-i32x4 --check
uniform int one = 1;

export void run() {
    uniform int * varying p = NULL;
    if (programIndex != 2)
        p = &one;
    print("%\n", *p); //~ error: through a null pointer, at 0x0, in lane 2
}
