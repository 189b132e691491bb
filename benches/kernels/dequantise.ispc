// Four-bit codes to floats through a table of sixteen levels.

static const uniform float levels[16] = {-64, -49, -36, -25, -16, -9, -4, -1, 0, 1, 4, 9, 16, 25, 36, 49};

export void dequantise(uniform int count, uniform float scale, const uniform uint8 codes[], uniform float low[],
                       uniform float high[]) {
    foreach (i = 0 ... count) {
        int pair = codes[i];
        low[i] = scale * levels[pair & 15];
        high[i] = scale * levels[pair >> 4];
    }
}
