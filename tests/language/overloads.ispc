// The choice among overloads, which is ispc's where that loses no value, and overloaded operators.
#include "show.isph"

static uniform int pick(uniform int64 x) { return 1; }
static uniform int pick(int x) { return 2; }
static uniform int pick(uniform float x) { return 3; }

static uniform int pair(float a, float b) { return 1; }
static uniform int pair(int a, int b) { return 2; }

static uniform int by(int x) { return 1; }
static uniform int by(int &x) { return 2; }

static uniform int defaulted(uniform int a, uniform int b = 2 * 3) { return a + b; }

struct Count {
    int n;
};

static Count operator+(Count a, int b) {
    a.n += b;
    return a;
}

static Count operator-(Count a) {
    a.n = -a.n;
    return a;
}

static bool operator<(const Count &a, const Count &b) { return a.n < b.n; }

static Count &operator*=(Count &a, int b) {
    a.n *= b;
    return a;
}

static Count operator++(Count &a, int) {
    Count old = a;
    a.n++;
    return old;
}

static Count min(Count a, Count b) { return a < b ? a : b; }

static int operators(int i) {
    Count count = {i};
    Count old = count++;
    (count *= 10) *= 2;
    return (count + old.n).n + min(-old, old).n * 1000 + min(i, 0);
}

export void run() {
    uniform int whole = 1;
    int each = programIndex;
    int &same = each;
    float real = programIndex;
    print("% % %\n", pick(whole), pick(each), pick(1.0f16));
    print("an integer gives way: % %\n", pair(real, 0), pair(real, whole));
    print("% % % %\n", by(each), by(same), defaulted(1), defaulted(1, 1));
    SHOW("operators", operators(i));
}
