// `&&`, `||` and `?:` evaluate an operand only in the lanes that need it, and a `switch` runs its cases in order.
#include "show.isph"

static int effects(int i) {
    int count = 0;
    bool both = i > 1 && ++count > 0;
    bool either = i > 3 || (count += 10) < 0;
    i % 2 ? count += 100 : count += 200;
    return count + (both ? 1000 : 0) + (either ? 2000 : 0);
}

static int guarded(uniform int *uniform null, int i) { return null != NULL && null[i] > 0 ? 1 : i == 0 ? 0 : 60 / i; }

static int cases(int i) {
    int result = 0;
    switch (i) {
        int shared;
    case 4:
        return -4;
    default:
        result += 1;
    case 0:
        shared = 10;
        result += shared;
        if (i == 5)
            break;
    case 1: {
        result += 100;
    }
    }
    return result;
}

export void run() {
    SHOW("effects", effects(i));
    SHOW("guards", guarded(NULL, i));
    SHOW("cases", cases(i));
}
