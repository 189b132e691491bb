// The table of a packed store holds the numbers of the lanes, so indices need no shuffle.
// COMPILE: --target=avx2-i32x8
// CHECK: vpmovzxbd
// CHECK-NOT: vperm

export uniform int positive(uniform int to[], uniform float from[]) {
    uniform int count = 0;
    foreach (i = 0 ... 4096)
        if (from[i] > 0)
            count += packed_store_active(&to[count], i);
    return count;
}
