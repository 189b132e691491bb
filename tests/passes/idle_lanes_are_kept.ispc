// Promotion and blend-free stores leave alone what a shuffle, a print or `unmasked` can see of idle lanes.
uniform int zero = 0;

static void four(int v) {
    unmasked {
        print("% % % %\n", extract(v, 0), extract(v, 1), extract(v, 2), extract(v, 3));
    }
}
static inline void number(varying int *uniform place) {
    unmasked { *place = programIndex + 10; }
}
static noinline void see_neighbour(int lane) {
    int list[2] = {1, 2};
    list[zero] = 7;
    print("%\n", extract(list[zero], 1));
}

export void run() {
    int lane = programIndex + zero;
    int a = 1;
    if (lane == 0)
        number(&a);
    four(a);

    int b = 1;
    if (lane == 2) {
        unmasked { b = 0; }
    } else {
        b += 5;
    }
    four(b);

    int c = lane;
    if (lane != 1) {
        c = 9;
        four(rotate(c, 1));
    }

    int d = 0;
    for (int round = 0; round < (lane & 3); round++) {
        unmasked { d += 1; }
    }
    four(d);

    if (lane == 0)
        see_neighbour(lane);
}
