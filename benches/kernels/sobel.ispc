// Edge strength of an 8-bit image: sums, magnitudes and a clamp, all of which fit 16 bits.

export void sobel(uniform int width, uniform int height, const uniform uint8 image[], uniform uint8 edges[]) {
    for (uniform int y = 0; y < height - 2; y++) {
        const uniform uint8 *uniform above = image + y * width;
        const uniform uint8 *uniform level = above + width;
        const uniform uint8 *uniform below = level + width;
        foreach (x = 0 ... width - 2) {
            int a = above[x], b = above[x + 1], c = above[x + 2];
            int d = level[x], f = level[x + 2];
            int g = below[x], h = below[x + 1], i = below[x + 2];
            int across = c + 2 * f + i - a - 2 * d - g, down = g + 2 * h + i - a - 2 * b - c;
            edges[y * (width - 2) + x] = min(abs(across) + abs(down), 255);
        }
    }
}
