// RUN: --target=avx2-i32x8 --check
// CHECK: lane 1 read the old value here
export void run() {
    uniform int a[4] = {1, 2, 3, 4};
    foreach (i = 1 ... 4) {
        int before = a[i - 1]; //~ warning: `a[i - 1]` is read before the lane that stores it
        a[i] += before; //~ error: lane 0 stores what lane 1 has already read
    }
}
