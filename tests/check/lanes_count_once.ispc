// RUN: --target=avx2-i32x8 --check
export void run() {
    uniform int a[8] = {1, 0, 0, 4, 0, 0, 0, 0}, count = 0;
    foreach (i = 0 ... 8)
        if (a[i] > 0)
            count++; //~ error: lanes 0 and 3 both come here //~ warning: `count` is `uniform`
    print("%\n", count);
}
