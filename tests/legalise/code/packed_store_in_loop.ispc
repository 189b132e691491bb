// The packed stores of a loop go to a buffer with no mask.
// COMPILE: --target=avx2-i32x8 --dump-after=legalise
// CHECK: var -> local [2112 x i8
// CHECK: loop
// COMPILE: --target=avx512skx-x16 --dump-after=legalise
// CHECK-NOT: var -> local

// No test skips an empty gang.
// COMPILE: --target=avx2-i32x8 --dump-after=legalise
// CHECK: block ^2
// CHECK-NOT: exit ^2
// COMPILE: --target=avx512skx-x16 --dump-after=legalise
// CHECK-NOT: exit ^1

export uniform int keep(uniform float to[], uniform float from[]) {
    uniform int count = 0;
    foreach (i = 0 ... 4096)
        if (from[i] > 0)
            count += packed_store_active(&to[count], from[i]);
    return count;
}
