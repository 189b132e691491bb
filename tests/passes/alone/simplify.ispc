// Constants are folded, and a branch on one is resolved.
// PASSES: simplify
// CHECK-NOT: mul | if
// CHECK: 42:i32

export void f(uniform int a[]) {
    if (1 < 2)
        a[0] = 6 * 7;
}
