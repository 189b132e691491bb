// A varying pointer to varying data addresses the whole element: each lane then finds its own part of it.
// RUN: --target=sse2-i32x4 --check
// RUN: --target=sse2-i32x4 -O0
// RUN: --target=sse2-i32x4
// LINK: --target=sse2-i32x4
// LINK: --target=neon-i32x4
export void run() {
    varying int p[programCount];
    for (uniform int i = 0; i < programCount; ++i) p[i] = i * programCount + programIndex;
    varying int * uniform first = &p[0];
    varying int * varying same = first;
    varying int * varying own = &p[programIndex];
    print("%\n%\n", *same, *own);
}
