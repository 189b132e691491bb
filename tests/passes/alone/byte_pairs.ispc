// Even and odd bytes are parted with no shuffle.
// PASSES: optimise, interleave, widen, tidy, narrow
// CHECK-NOT: reinterpret
// PASSES: optimise, interleave, widen, tidy, narrow, byte-pairs
// CHECK: i16x16 = reinterpret

export void f(uniform uint8 a[]) {
    foreach (i = 0 ... 4096)
        a[i] = (int)a[i] * 77 >> 8;
}
