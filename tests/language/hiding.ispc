// A name hides another only after its whole declaration, and a template prefers what was declared before it.

#if __has_builtin(__builtin_trap) || __has_feature(modules) || !defined __has_attribute
#error ISPC has none of these
#endif

static uniform int length(uniform int x) { return 10 * x; }
static uniform int pick(uniform int x) { return 1; }
template <typename T> uniform int picked(T x) { return pick(x); }
static uniform int pick(uniform float x) { return 2; }

export void run() {
    uniform int a = 1, sum = 0;
    static const uniform int N = 4, zero;
    {
        uniform int a = a + 1, b = a, fresh = 7, next = fresh + 1;
        uniform int length = length(a);
        const uniform int max = max(a, 3);
        static const uniform int N = 2 * N;
        uniform int &sum = sum;
        sum = 5;
        print("% % % % % %\n", a, b, next, length, max, N);
    }
#pragma unroll N
    for (uniform int a = a; a < 3; a++)
        sum += a;
    print("% % %\n", sum, zero, picked(1.5f));
}
