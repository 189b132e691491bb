// RUN: --target=avx2-i32x8 --check
// CHECK: both read the old value here
export void run() {
    uniform int data[8] = {0, 1, 2, 3, 4, 2, 6, 7}, bins[8] = {0};
    foreach (i = 0 ... 8)
        bins[data[i]] += 1; //~ error: lanes 2 and 5 update one element //~ warning: only one of them counts
}
