// FLAGS: --wno-perf
export void run() {
    uniform int table[5][19], sums[19], starts[4] = {0, 3, 3, 10};
    foreach (y = 0 ... 5) {
        foreach (x = 0 ... 19) table[y][x] = 100 * y + x;
    }
    foreach (x = 0 ... 19) {
        int sum = 0;
        foreach (y = 0 ... 5, again = 0 ... 2) {
            if (y == x) continue;
            sum += table[y][x];
        }
        sums[x] = sum;
    }
    print("% % %\n", table[4][18], sums[1], sums[18]);
    foreach (row = 0 ... 3)
        foreach (k = starts[row] ... starts[row + 1]) table[0][k] = row;
    print("% % % %\n", table[0][2], table[0][3], table[0][9], table[0][10]);
}
