// Rows that run at once, and loads that leave a loop, change no result: not where arrays overlap, nor for the rows and
// turns that are left over. Each line is a checksum.
#define N 19
uniform float memory[4 * N * N];
uniform int ints[200], size = N, zero = 0;

static noinline void reset() {
    for (uniform int i = 0; i < 4 * N * N; i++)
        memory[i] = i * 7 % 3 - 1;
    for (uniform int i = 0; i < 200; i++)
        ints[i] = i * i % 11;
}

static noinline void show() {
    uniform uint32 sum = 0;
    for (uniform int i = 0; i < 4 * N * N; i++)
        sum = sum * 31 + (uniform int)memory[i];
    for (uniform int i = 0; i < 200; i++)
        sum = sum * 31 + ints[i];
    print("%\n", sum);
    reset();
}

static noinline unmasked void product(uniform int rows, uniform int n, const uniform float a[], const uniform float b[], uniform float c[]) {
    for (uniform int row = 0; row < rows; row++)
        foreach (column = 0 ... n) {
            float sum = 0;
            for (uniform int k = 0; k < 3 + zero; k++)
                sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = clamp(sum, -9.0f, 9.0f);
        }
}

static noinline void add_to_all(uniform int n, const uniform int *uniform amount, uniform int to[]) {
    for (uniform int i = 0; i < n; i++)
        to[i] += *amount;
}

// Only the lanes that enter the loop have a row.
static noinline int count_below(const uniform int values[], int end, int row) {
    int count = 0;
    for (int j = 0; j < end; j++)
        count += values[j] < values[row] ? 1 : 0;
    return count;
}

export void run() {
    reset();
    uniform float *uniform a = memory, *uniform b = memory + N * N, *uniform c = memory + 2 * N * N;
    for (uniform int rows = 1; rows <= N; rows += 6) {
        product(rows, size, a, b, c);
        show();
    }
    product(size, size, a, b, a + N); // Each row reads what the one before has written.
    show();
    add_to_all(size, &ints[150], ints);
    show();
    for (uniform int at = 0; at <= N; at += N / 2) {
        add_to_all(size, &ints[at + 1], ints + 1);
        show();
    }
    foreach (i = 0 ... size)
        ints[100 + i] = count_below(ints, i % 4, i % 4 == 0 ? 1 << 28 : i);
    show();
}
