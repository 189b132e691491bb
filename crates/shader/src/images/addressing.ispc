// From positions and levels to texels. An image has fewer than 2^31 of them, so nothing overflows within it.

enum Wrap { CLAMP, REPEAT, MIRROR, BORDER, MIRROR_ONCE };

static inline uint halved(uint side, uint times) { return max(side >> (times & 31), min(side, 1u)); }

// A level that the image lacks has no texels.
uint level_side(uint side, uint level, uniform uint levels, uniform int is_halved) {
    if (is_halved && levels > 1) side = halved(side, level);
    return level < levels ? side : 0;
}

// How many texels the earlier levels have. The sides past the first `axes` are not halved.
uint level_start(uint width, uint height, uint depth, uint level, uniform uint levels, uniform int axes) {
    uint start = 0;
    for (uniform uint earlier = 0; earlier + 1 < levels; earlier++) {
        uint rows = (axes > 1 ? halved(height, earlier) : height) * (axes > 2 ? halved(depth, earlier) : depth);
        uint texels = halved(width, earlier) * rows;
        start += earlier < level ? texels : 0;
    }
    return start;
}

static inline int modulo(int position, int period) {
    int remainder = position % max(period, 1);
    return remainder < 0 ? remainder + period : remainder;
}

// Within the side, unless that is 0 or there is a border.
int wrap(int position, int side, uniform Wrap mode) {
    if (mode == CLAMP) return clamp(position, 0, side - 1);
    if (mode == REPEAT) return modulo(position, side);
    if (mode == BORDER) return position;
    if (mode == MIRROR_ONCE) return clamp(position ^ position >> 31, 0, side - 1);
    int forward = modulo(position, 2 * side);
    return min((uint)min(forward, 2 * side - 1 - forward), (uint)(side - 1));
}

// It is kept where a float still holds whole numbers, so that it converts without overflow.
static inline int to_position(float whole) { return (int)clamp(whole, -0x1p24f, 0x1p24f); }

int layer(float coordinate, int layers) { return clamp(to_position(round(coordinate)), 0, layers - 1); }
