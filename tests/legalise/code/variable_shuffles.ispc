// A shuffle by varying indices is a few instructions, whatever the size of its elements.
// COMPILE: --target=sse4-i32x4 --dump-after=legalise
// COMPILE: --target=avx2-i32x16 --dump-after=legalise
// COMPILE: --target=avx512skx-x16 --dump-after=legalise
// COMPILE: --target=neon-i32x8 --dump-after=legalise
// CHECK-NOT: = extract
// CHECK: pshuf | perm | tbl
// CHECK-NOT: = extract

int8 bytes(int8 a, int8 b, int index) { return shuffle(a, b, index); }
int16 halves(int16 a, int16 b, int index) { return shuffle(a, b, index); }
float words(float a, int index) { return shuffle(a, index); }
