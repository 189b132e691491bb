// For each 16x16 block of a frame, the shift of the frame before with the least sum of absolute differences.
static inline uniform int difference(const uniform uint8 a[], const uniform uint8 b[], uniform int stride) {
    int sum = 0;
    for (uniform int y = 0; y < 16; y++)
        foreach (x = 0 ... 16)
            sum += abs((int)a[y * stride + x] - (int)b[y * stride + x]);
    return reduce_add(sum);
}

export void motion_search(uniform int columns, uniform int rows, uniform int reach, const uniform uint8 frame[],
                          const uniform uint8 before[], uniform int shifts[]) {
    uniform int block = 0;
    for (uniform int y = reach; y + 16 + reach <= rows; y += 16)
        for (uniform int x = reach; x + 16 + reach <= columns; x += 16) {
            uniform int least = 1 << 30, at = y * columns + x;
            for (uniform int dy = -reach; dy <= reach; dy++)
                for (uniform int dx = -reach; dx <= reach; dx++) {
                    uniform int cost = difference(frame + at, before + at + dy * columns + dx, columns);
                    if (cost < least) {
                        least = cost;
                        shifts[block] = dy * columns + dx;
                    }
                }
            block++;
        }
}
