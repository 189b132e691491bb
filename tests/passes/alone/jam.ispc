// Four rows of a product run at once, and share their loads of the other matrix.
// PASSES: optimise, jam, simplify, dead-code

// CHECK: fn @product
// CHECK: foreach .* interleave 2
// CHECK-COUNT-5: = load
// CHECK-COUNT-4: store
// CHECK: foreach (
export void product(uniform int n, const uniform float a[], const uniform float b[], uniform float c[]) {
    for (uniform int row = 0; row < n; row++)
        foreach (column = 0 ... n) {
            float sum = 0;
            for (uniform int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
}

// CHECK: fn @nothing_shared
// CHECK-NOT: interleave
export void nothing_shared(uniform int n, const uniform float a[], uniform float c[]) {
    for (uniform int row = 0; row < n; row++)
        foreach (column = 0 ... n) {
            float sum = 0;
            for (uniform int k = 0; k < n; k++)
                sum += a[(row + k) * n + column];
            c[row * n + column] = sum;
        }
}
