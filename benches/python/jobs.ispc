// Everyday jobs, each written with a lane for each item, as a newcomer would.

export void bell(const uniform float x[], uniform float out[], uniform int n) {
    foreach (i = 0 ... n)
        out[i] = exp(-0.5f * x[i] * x[i]) * cos(3 * x[i]);
}

export void haversine(const uniform double lat[], const uniform double lon[], uniform double out[], uniform int n) {
    foreach (i = 0 ... n) {
        double north = sin((lat[i] - 0.8d) / 2), east = sin((lon[i] - 0.1d) / 2);
        out[i] = 12742 * asin(sqrt(north * north + cos(lat[i]) * cos(0.8d) * east * east));
    }
}

export void mandelbrot(uniform int out[], uniform int side) {
    foreach (row = 0 ... side, column = 0 ... side) {
        float a = column * 2.5f / side - 2, b = row * 2.5f / side - 1.25f, x = 0, y = 0;
        int count = 0;
        for (; count < 100 && x * x + y * y <= 4; count++) {
            float next = x * x - y * y + a;
            y = 2 * x * y + b;
            x = next;
        }
        out[row * side + column] = count;
    }
}

export void diffuse(const uniform float grid[], uniform float out[], uniform int side) {
    foreach (y = 1 ... side - 1, x = 1 ... side - 1) {
        int at = y * side + x;
        out[at] = 0.25f * (grid[at - 1] + grid[at + 1] + grid[at - side] + grid[at + side]);
    }
}

export void nearest(const uniform float points[][3], uniform float out[], uniform int n) {
    foreach (i = 0 ... n) {
        float best = 1e30f;
        for (uniform int j = 0; j < n; j++) {
            float x = points[i][0] - points[j][0], y = points[i][1] - points[j][1], z = points[i][2] - points[j][2];
            if (i != j)
                best = min(best, x * x + y * y + z * z);
        }
        out[i] = sqrt(best);
    }
}

export uniform float variance(const uniform float x[], uniform int n) {
    float sum = 0, squares = 0;
    foreach (i = 0 ... n) {
        sum += x[i];
        squares += x[i] * x[i];
    }
    uniform float mean = reduce_add(sum) / n;
    return reduce_add(squares) / n - mean * mean;
}

export uniform int positives(const uniform float x[], uniform float out[], uniform int n) {
    uniform int kept = 0;
    foreach (i = 0 ... n)
        if (x[i] > 0)
            kept += packed_store_active(out + kept, x[i]);
    return kept;
}

export void sparse(const uniform int starts[], const uniform int columns[], const uniform float values[],
                   const uniform float x[], uniform float out[], uniform int rows) {
    foreach (row = 0 ... rows) {
        float sum = 0;
        for (int k = starts[row]; k < starts[row + 1]; k++)
            sum += values[k] * x[columns[k]];
        out[row] = sum;
    }
}

export void histogram(const uniform float x[], uniform int bins[], uniform int n) {
    foreach (bin = 0 ... 256)
        bins[bin] = 0;
    foreach (i = 0 ... n)
        atomic_add_local(&bins[clamp((int)(x[i] * 32 + 128), 0, 255)], 1);
}

export void k_means(const uniform float points[], const uniform float centres[], uniform int out[], uniform int n,
                    uniform int k, uniform int dimensions) {
    foreach (i = 0 ... n) {
        float best = 1e30f;
        int label = 0;
        for (uniform int c = 0; c < k; c++) {
            float distance = 0;
            for (uniform int d = 0; d < dimensions; d++) {
                float difference = points[i * dimensions + d] - centres[c * dimensions + d];
                distance += difference * difference;
            }
            if (distance < best) {
                best = distance;
                label = c;
            }
        }
        out[i] = label;
    }
}

export void empty(uniform float a[], uniform float b[]) {}
