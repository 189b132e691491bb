// Newton's fractal for z^5 = 1. A pixel's hue is the root that its point reaches; it darkens with each step taken.

#define MOST_STEPS 48

static const uniform float palette[5][3] = {
    {239, 71, 111}, {255, 209, 102}, {6, 214, 160}, {17, 138, 178}, {155, 93, 229},
};

// Takes z to a root, and returns the number of steps. Lanes leave the loop one by one.
static inline int converge(float &x, float &y) {
    int steps = 0;
    for (; steps < MOST_STEPS; ++steps) {
        // z becomes (4z + 1/z^4) / 5.
        float x2 = x * x - y * y, y2 = 2 * x * y;
        float x4 = x2 * x2 - y2 * y2, y4 = 2 * x2 * y2;
        float scale = 0.2 / (x4 * x4 + y4 * y4);
        float dx = x4 * scale - 0.2 * x, dy = -y4 * scale - 0.2 * y;
        if (dx * dx + dy * dy < 1e-8)
            break;
        x += dx;
        y += dy;
    }
    return steps;
}

export void newton(uniform int width, uniform int height, uniform uint8 rgb[]) {
    uniform float pixel = 3.0 / height;
    foreach (row = 0 ... height, column = 0 ... width) {
        float x = (column - 0.5 * width + 0.5) * pixel, y = (row - 0.5 * height + 0.5) * pixel;
        float light = 1 - converge(x, y) / (float)MOST_STEPS;
        int root = x > 0.6 ? 0 : x > 0 ? (y > 0 ? 1 : 4) : (y > 0 ? 2 : 3);
        for (uniform int channel = 0; channel < 3; ++channel) {
#pragma ignore warning(perf)
            rgb[3 * (row * width + column) + channel] = (uint8)(palette[root][channel] * light * light);
        }
    }
}
