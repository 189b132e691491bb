// The packed stores of a loop go to a buffer with no mask.
// COMPILE: --target=avx2-i32x8 --dump-after=legalise
// CHECK: var -> local [1088 x i8
// CHECK: loop
// COMPILE: --target=avx512skx-x16 --dump-after=legalise
// CHECK-NOT: var -> local

export uniform int keep(uniform float to[], uniform float from[], uniform int n) {
    uniform int count = 0;
    foreach (i = 0 ... n)
        if (from[i] > 0)
            count += packed_store_active(&to[count], from[i]);
    return count;
}
