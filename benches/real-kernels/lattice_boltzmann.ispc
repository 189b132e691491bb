// One step of a D2Q9 fluid on a torus: stream, then bounce off obstacles or relax.
static const uniform int dx[9] = { 0, 1, 0, -1, 0, 1, -1, -1, 1 }, dy[9] = { 0, 0, 1, 0, -1, 1, 1, -1, -1 };
static const uniform int opposite[9] = { 0, 3, 4, 1, 2, 7, 8, 5, 6 };
static const uniform float weight[9] = { 4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f };

export void lattice_boltzmann(uniform int columns, uniform int rows, uniform float omega, const uniform uint8 solid[],
                              const uniform float before[], uniform float after[]) {
    uniform int cells = columns * rows;
    foreach (y = 0 ... rows, x = 0 ... columns) {
        float f[9], density = 0, u = 0, v = 0;
        for (uniform int k = 0; k < 9; k++) {
            f[k] = before[k * cells + (y - dy[k] + rows) % rows * columns + (x - dx[k] + columns) % columns];
            density += f[k];
            u += dx[k] * f[k];
            v += dy[k] * f[k];
        }
        int cell = y * columns + x;
        if (solid[cell]) {
            for (uniform int k = 0; k < 9; k++) after[k * cells + cell] = f[opposite[k]];
        } else {
            u /= density;
            v /= density;
            for (uniform int k = 0; k < 9; k++) {
                float along = 3 * (dx[k] * u + dy[k] * v);
                float calm = weight[k] * density * (1 + along + 0.5f * along * along - 1.5f * (u * u + v * v));
                after[k * cells + cell] = f[k] + omega * (calm - f[k]);
            }
        }
    }
}
