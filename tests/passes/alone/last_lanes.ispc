// A loop of gathers gets a scalar copy. One that is as fast for a gang as for a lane gets none.
// PASSES: optimise, last-lanes

// CHECK: fn @follow
// CHECK: pop
// CHECK: extract
// CHECK: fn @halvings
// CHECK-NOT: extract
float follow(const uniform int columns[], const uniform float a[], const uniform float b[], int first, int end) {
    float sum = 0;
    for (int j = first; j < end; j++)
        sum += a[columns[j]] * b[columns[j]];
    return sum;
}

int halvings(int n) {
    int count = 0;
    while (n > 1) { n >>= 1; count++; }
    return count;
}
