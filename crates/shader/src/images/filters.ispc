// Which texels and levels a sample takes, and with what weights.

enum Filter { NEAREST, LINEAR };

static inline float in_texels(float coordinate, int side, uniform Filter filter) {
    if (filter == LINEAR) return coordinate * (float)side - 0.5f;
    return coordinate * (float)side;
}

int first_tap(float coordinate, int side, uniform Filter filter) {
    return to_position(floor(in_texels(coordinate, side, filter)));
}

// That of the second tap.
float tap_weight(float coordinate, int side) {
    float position = in_texels(coordinate, side, LINEAR);
    return position - floor(position);
}

float biased_level(float level, uniform float bias, uniform float least, uniform float most) {
    return clamp(level + bias, least, most);
}

int first_level(float level, uniform int levels, uniform Filter filter) {
    level = clamp(level, 0.0f, (uniform float)(levels - 1));
    return (int)(filter == LINEAR ? floor(level) : ceil(level - 0.5f));
}

// That of the next level.
float level_weight(float level, uniform int levels) {
    level = clamp(level, 0.0f, (uniform float)(levels - 1));
    return level - floor(level);
}

float blend(float first, float second, float weight) { return first * (1.0f - weight) + second * weight; }

// The outcomes that pass, as in a VkCompareOp.
enum Outcome { LESS = 1, EQUAL = 2, GREATER = 4 };

float compare(float reference, float depth, uniform int passing, uniform Encoding encoding) {
    if (encoding == UNORM) reference = clamp(reference, 0.0f, 1.0f);
    bool passes = passing == (LESS | EQUAL | GREATER);
    if (passing & LESS) passes = or(passes, reference < depth);
    if (passing & EQUAL) passes = or(passes, reference == depth);
    if (passing & GREATER) passes = or(passes, reference > depth);
    if (passing == (LESS | GREATER)) passes = reference != depth;
    return passes ? 1.0f : 0.0f;
}
