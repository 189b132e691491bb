// A register of bytes is widened and narrowed again with no shuffle.
// FLAGS: --opt=no-overlap
// COMPILE: --target=avx2-i32x8
// COMPILE: --target=avx512skx-x16
// CHECK-NOT: vpmovzx | vpack | vperm | vpmovwb
// CHECK: vpmullw
// CHECK-NOT: vpmovzx | vpack | vperm | vpmovwb

export void modulate(const uniform uint8 a[], const uniform uint8 b[], uniform uint8 product[]) {
    foreach (i = 0 ... 4096)
        product[i] = (int)a[i] * b[i] >> 8;
}
