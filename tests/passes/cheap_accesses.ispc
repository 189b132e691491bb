// Accesses that need no gather or scatter, or fewer stores, reach the same elements.
#define N 101
uniform int out[N], count = N;

static noinline uniform int weighted(uniform int n) {
    uniform int sum = 0;
    for (uniform int i = 0; i < n; i++)
        sum += out[i] * (i + 1);
    return sum;
}

static noinline int choose(int list[], int i) {
    list[(i & 1) * 2 + 1] += (i & 1) * 7;
    return list[i & 3] + ((i & 3) == 1 ? list[3] - 4 * i : 0);
}

export void run() {
    foreach (i = 0 ... count) {
        int list[4] = {i, 2 * i, 3 * i, 4 * i};
        out[i] = choose(list, i);
    }
    print("choices: %\n", weighted(N));

    foreach (i = 0 ... count)
        out[i] = i;
    foreach (i = 0 ... count) {
        if (i % 3 == 0)
            out[i] *= 2;
        else
            out[i] = -out[i];
    }
    print("both arms: %\n", weighted(N));

    uniform int bins[5] = {0, 0, 0, 0, 0};
    foreach (i = 0 ... count) {
        foreach_active (lane)
            bins[i * i % 5] += i;
    }
    print("one lane: % % % % %\n", bins[0], bins[1], bins[2], bins[3], bins[4]);

    uniform int width = count - 88;
    foreach_tiled (y = 0 ... 7, x = 0 ... width)
        out[y * width + x] = y * 100;
    foreach_tiled (y = 0 ... 7, x = 0 ... width)
        out[y * width + x] += x;
    print("tiles: %\n", weighted(7 * width));
}
