// Where all lanes are on, `unmasked` is a block.
// PASSES: simplify
// CHECK: unmasked
// PASSES: simplify, drop-masks
// CHECK-NOT: unmasked
// CHECK: store

export void f(uniform int a[]) {
    unmasked { a[programIndex] = 1; }
}
