// Gangs that run two or four at a time give the results of one at a time.
#define N 101

static noinline void report(uniform int values[]) {
    uniform int sum = 0;
    for (uniform int i = 0; i < N; i++)
        sum += values[i] * (i + 1);
    print("%\n", sum);
}

static noinline void rounds(uniform int count, uniform int out[]) {
    foreach (i = 0 ... count) {
        int n = i + 1, steps = 0;
        for (; steps < 100; steps++) {
            if (n == 1)
                break;
            n = (n & 1) == 0 ? n >> 1 : n * 3 + 1;
        }
        out[i] = steps;
    }
}

static noinline void average(uniform int count, uniform uint8 a[], uniform uint8 b[], uniform uint8 out[]) {
    foreach (i = 0 ... count)
        out[i] = ((int)a[i] + (int)b[i] + 1) >> 1;
}

static noinline void weigh(uniform int count, uniform int terms, uniform float in[], uniform float out[]) {
    foreach (i = 0 ... count) {
        float sum = 0;
        for (uniform int k = 1; k <= terms; k++)
            sum += in[i] * k;
        out[i] = sum;
    }
}

export void run() {
    uniform int out[N];
    uniform uint8 a[N], b[N], c[N];
    uniform float both[N];
    rounds(N, out);
    print("rounds: ");
    report(out);

    for (uniform int i = 0; i < N; i++)
        a[i] = i * 7, b[i] = i * 5, both[i] = i;
    average(N, a, b, c);
    foreach (i = 0 ... N)
        out[i] = c[i];
    print("bytes: ");
    report(out);

    weigh(N, 9, both, both);
    foreach (i = 0 ... N)
        out[i] = both[i];
    print("in place: ");
    report(out);
}
