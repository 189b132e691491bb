// RUN: --target=sse2-i32x4 --check
// CHECK: divisor: [-2, -1, 0, 1]
export void run() {
    int divisor = programIndex - 2;
    if (divisor != 0)
        print("%\n", 12 / divisor);
    print("%\n", 12 / divisor); //~ error: division by zero, in lane 2
}
