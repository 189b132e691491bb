// Structs as values: copies, gathers and scatters, changes of rate, and results under a mask.
#include "show.isph"

struct Inner {
    int8 bytes[20];
    bool flag;
};

struct Outer {
    float x;
    Inner inner[2];
};

struct Empty {};

struct Mixed {
    uniform int shared;
    int own;
};

static Outer make(int seed) {
    Outer made = {seed, {{{1, 2}, true}}};
    if (seed % 2 == 0)
        return made;
    made.inner[1].bytes[19] = seed;
    return made;
}

static int sum(Outer outer) {
    outer.x += 100;
    return outer.x + outer.inner[0].bytes[1] + outer.inner[1].bytes[19];
}

static int keeps_its_copy(int i) {
    Outer outer = make(i);
    sum(outer);
    return outer.x;
}

static int bump(Outer &outer) { return ++outer.x; }

static int first_of(Outer outer, int ignored) { return outer.x; }

static int copied_before_the_next_argument(int i) {
    Outer outer = make(i);
    return first_of(outer, bump(outer));
}

export void run() {
    SHOW("by value", sum(make(i)));
    SHOW("the callee has a copy", keeps_its_copy(i));
    SHOW("argument order", copied_before_the_next_argument(i));
    SHOW("member of a result", make(i).inner[1].bytes[19]);
    SHOW("conditional", (i < 3 ? make(i) : make(-i)).x);

    uniform Outer stored[6];
    foreach (i = 0 ... 6)
        stored[5 - i] = make(i);
    SHOW("scattered and gathered", sum(stored[i]));
    SHOW("uniform to varying", sum(stored[0]) + i);

    Mixed mixed = {4, programIndex};
    print("% % % %\n", mixed.shared, extract(mixed.own, 3), sizeof(uniform Outer), sizeof(Empty));
}
