// What every call passes as a uniform value or as one constant is that in the callee too.
// COMPILE: --target=avx2-i32x8 --dump-after=tidy
// CHECK: fn @at_row
// CHECK-NOT: gather | sdiv %
// CHECK: return

static noinline float at_row(uniform float table[], int row, int parts) {
    return table[(row + 1000 / parts) * programCount + programIndex];
}

export void rows(uniform float to[], uniform float table[], uniform int a, uniform int b) {
    to[programIndex] = at_row(table, a, 8) + at_row(table, b, 8);
}
