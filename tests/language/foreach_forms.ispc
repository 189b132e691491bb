#include "show.isph"

static uniform int visits[3][5][7];

static void report(uniform int weight) {
    uniform int total = 0, wrong = 0;
    for (uniform int z = 0; z < 3; ++z)
        for (uniform int y = 0; y < 5; ++y)
            for (uniform int x = 0; x < 7; ++x) {
                total += visits[z][y][x];
                wrong += visits[z][y][x] != (y > 0 && x != 3 ? weight : 0) ? 1 : 0;
            }
    print("% visits, % wrong\n", total, wrong);
}

static int rank_in_group(int i) {
    int rank = -1;
    foreach_unique (value in i % 3) {
        if (value == 1)
            continue;
        rank = value * 10;
    }
    return rank;
}

static uniform int lanes_on() {
    unmasked { int every = programIndex; }
    return extract(every, 3) * 100 + (popcnt(lanemask()) == 1 ? 1 : 0);
}

export void run() {
    foreach (z = 0 ... 3, y = 1 ... 5, x = 0 ... 7) {
        if (x == 3)
            continue;
        visits[z][y][x] += 1;
    }
    report(1);
    foreach_tiled (z = 0 ... 3, y = 1 ... 5, x = 0 ... 7) {
        if (x != 3)
            visits[z][y][x] += 1;
    }
    report(2);

    uniform int histogram[3] = {0, 0, 0};
    foreach (i = 0 ... 100)
        if (i % 10 != 0)
            foreach_active (lane)
                ++histogram[i % 3];
    print("% % %\n", histogram[0], histogram[1], histogram[2]);
    SHOW("unique", rank_in_group(i));
    if (programIndex == 2)
        print("%\n", lanes_on());
}
