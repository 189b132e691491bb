// Uninitialised values may be copied, computed with and masked away, and idle lanes may hold anything.
// RUN: --target=sse2-i32x4 --check
// CHECK: 5 3 [1,1,1,1] 6
struct Pair { int set, unset; };

export void run() {
    Pair a, b;
    a.set = 1;
    b = a;
    int low;
    low = (low & ~7) | 5;
    int some;
    uniform int sum;
    if (programIndex > 0) {
        some = programIndex;
        sum = reduce_add(some);
    }
    print("% % % %\n", extract(low & 7, 0), extract(some, 3), b.set, sum);
}
