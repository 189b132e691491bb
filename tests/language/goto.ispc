#include "show.isph"

static int collatz_steps(int n) {
    int steps = 0;
again:
    if (all(n <= 1))
        goto done;
    if (n > 1) {
        n = n % 2 ? 3 * n + 1 : n / 2;
        ++steps;
    }
    goto again;
done:
    return steps;
}

static void into_and_out_of_loops(uniform int start) {
    uniform int k = start;
    if (start > 0)
        goto middle;
    for (k = 0; k < 9; ++k) {
        print("a");
        if (k % 2) {
            print("b");
        } else {
        middle:
            print("%", k);
        }
        switch (k) {
        case 4:
            goto out;
        default:
            print(",");
        }
    }
out:
    print("\n");
}

export void run() {
    SHOW("backward", collatz_steps(i + 2));
    into_and_out_of_loops(0);
    into_and_out_of_loops(3);
}
