// A sparse matrix times a vector, with a row in each lane: true gathers, under a mask that thins out.

// Entry `k` of each row is at `k * rows + row`.
export void sparse_multiply(uniform int rows, const uniform int lengths[], const uniform int columns[],
                            const uniform float entries[], const uniform float vector[], uniform float product[]) {
    foreach (row = 0 ... rows) {
        float sum = 0.0f;
        int length = lengths[row];
        uniform int longest = reduce_max(length);
        for (uniform int k = 0; k < longest; k++) {
            if (k < length)
                sum += entries[k * rows + row] * vector[columns[k * rows + row]];
        }
        product[row] = sum;
    }
}
