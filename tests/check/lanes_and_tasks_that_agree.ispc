// What looks like a conflict, and is none. It gets no warning either.
// FLAGS: --werror --wno-perf
uniform int lock = 0, total = 0;

task void add(uniform int rows[], uniform int scratch[]) {
    rows[taskIndex] = taskIndex;
    while (atomic_swap_global(&lock, 1) != 0) {}
    total += taskIndex;
    atomic_swap_global(&lock, 0);
}

task void with_scratch(uniform int scratch[]) { scratch[threadIndex] = taskIndex; }

export void run() {
    uniform int a[64], bins[4] = {0}, stack[64], top = 0, found = 0, scratch[4096];
    foreach (i = 0 ... 64) a[i] = i;
    foreach (i = 0 ... 63) a[i] = a[i + 1];
    foreach (i = 0 ... 64) a[i] = a[i ^ 1];
    foreach (i = 1 ... 63) if (i % 2 == 0) a[i] = a[i - 1] + a[i + 1];
    foreach (i = 0 ... 64) {
        atomic_add_local(&bins[a[i] % 4], 1);
        foreach_active (lane) bins[a[i] % 4] += 1;
        if (a[i] > 10) {
            stack[top] = 1;
            top++;
            found += popcnt(lanemask());
        }
    }
    launch[4] add(a, scratch);
    sync;
    launch[4] with_scratch(scratch);
    sync;
    print("% % % %\n", bins[0] + bins[1] + bins[2] + bins[3], found, total, a[3]);
}
