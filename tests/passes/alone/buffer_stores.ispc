// Packed stores wait in a buffer, which a load that may overlap them flushes.
// PASSES: optimise, widen, tidy
// CHECK-NOT: var
// PASSES: optimise, widen, tidy, buffer-stores
// CHECK: var
// CHECK: loop
// CHECK: if rare
// CHECK-NOT: copy_bytes
// CHECK: slt 0:i32x8

export void f(uniform int to[], uniform int from[], uniform int n) {
    uniform int kept = 0;
    foreach (i = 0 ... n) {
        if (from[i] > 0)
            kept += packed_store_active(to + kept, i);
    }
}
