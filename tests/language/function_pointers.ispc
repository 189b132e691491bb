#include "show.isph"

struct Pair {
    int a, b;
};

static int twice(int x) { return 2 * x; }
static float twice(float x) { return 0; }
static int negated(int x) { return -x; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

static Pair swapped(Pair pair) {
    Pair result = {pair.b, pair.a};
    return result;
}

static Pair doubled(Pair pair) {
    pair.a *= 2;
    return pair;
}

typedef int (*Unary)(int);
typedef Pair (*Mapping)(Pair);

static int mapped(int i) {
    Mapping mapping = swapped;
    if (i % 2)
        mapping = doubled;
    Pair pair = {i, 7};
    pair = mapping(pair);
    return pair.a * 10 + pair.b;
}

export void run() {
    uniform Unary table[] = {twice, &negated, factorial};
    SHOW("uniform", (*table[2])(i));
    SHOW("varying", table[i % 3](i));
    SHOW("with structs", mapped(i));
}
