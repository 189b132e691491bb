// The mean and the coordinates of each of some cells of a grid: integer division by uniform and by varying values.

export void grid_cells(uniform int count, uniform int width, const uniform int cells[], const uniform int sums[],
                       const uniform int samples[], uniform int x[], uniform int y[], uniform int means[]) {
    foreach (i = 0 ... count) {
        x[i] = cells[i] % width;
        y[i] = cells[i] / width;
        means[i] = sums[i] / samples[i];
    }
}
