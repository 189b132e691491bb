// Packed stores that wait in a buffer arrive in time, and whole.

#define N 1000
uniform int source[N], first[2 * N];
uniform int16 second[N];

static noinline uniform int64 digest() {
    uniform int64 sum = 0;
    for (uniform int i = 0; i < N; i++) {
        sum = (sum * 31 + first[i] + 3 * first[N + i] + 7 * second[i]) % 1000000007;
        first[i] = first[N + i] = second[i] = -1;
    }
    return sum;
}

export void run() {
    foreach (i = 0 ... N) source[i] = i * i % 11;
    digest();

    // Two streams, each longer than its buffer.
    uniform int count = 0;
    foreach (i = 0 ... N) {
        if (source[i] > 0) {
            packed_store_active(&first[count], i);
            count += packed_store_active(&second[count], (int16)source[i]);
        }
    }
    print("% %\n", count, digest());

    // Each row starts elsewhere, and overwrites part of the one before.
    for (uniform int row = 0; row < 9; row++) {
        uniform int at = 20 * (row % 5);
        foreach (i = 0 ... 70)
            if (source[i + row] < 5)
                at += packed_store_active(&first[at], 100 * row + i);
    }
    print("%\n", digest());

    // A queue, which reads what it wrote.
    uniform int end = 1;
    first[0] = 1;
    for (uniform int next = 0; next < 200; next++)
        if (programIndex < 2)
            end += packed_store_active(&first[end], 2 * first[next] + programIndex);
    uniform int last = first[end - 1];
    print("% %\n", last, digest());

    // A loop that is left early.
    for (uniform int i = 0; i < N; i++) {
        if (programIndex < 3)
            packed_store_active(&first[3 * i], i + programIndex);
        if (i > 400 && source[i] == 0)
            break;
    }
    print("%\n", digest());

    // Most gangs store nothing, and some runs are shorter than a register.
    for (uniform int period = 1; period < 2 * N; period *= 3) {
        uniform int kept = 0;
        foreach (i = 5 ... N)
            if (i % period == 7 % period)
                kept += packed_store_active(&first[kept], i);
        print("% % ", kept, digest());
    }

    // No gang stores anything, so the address is never used.
    uniform int *uniform nowhere = end > 0 ? NULL : first;
    uniform int none = 0;
    foreach (i = 0 ... N)
        if (source[i] > 100)
            none += packed_store_active(&nowhere[none], i);

    // What else a gang does only when it stores must stay behind the test.
    uniform int stored = 0, latest = -1;
    foreach (i = 0 ... N) {
        if (source[i] == 0 && i < 20) {
            latest = stored;
            stored += packed_store_active(&first[stored], i);
        }
    }
    print("% % %\n", none, latest < stored, digest());
}
