// Channels as fields of words. A component travels as its bits, be it a float or an integer.

enum Encoding { UNORM, SNORM, UNSIGNED, SIGNED, FLOAT, SRGB };

// The power 2.4 is a square, and a polynomial of the root with a relative error of 4e-5.
static inline float from_srgb(float coded) {
    float base = (coded + 0.055f) / 1.055f, root = sqrt(base);
    float rest = ((0.0923772f * root - 0.38516435f) * root + 0.69207316f) * root - 0.76033633f;
    rest = (rest * root + 1.3238971f) * root + 0.03715325f;
    return select(coded <= 0.04045f, coded / 12.92f, select(coded < 1.0f, base * base * rest, 1.0f));
}

static inline uniform uint low_bits(uniform int bits) { return ~0u >> (32 - bits); }

// A float of 10 or 11 bits is a half without its sign and this many of its lowest bits.
static inline uniform int dropped_bits(uniform int bits) { return bits < 15 ? 15 - bits : 0; }

inline uint decode(uint word, uniform int offset, uniform int bits, uniform Encoding encoding) {
    int field = (word >> offset) & low_bits(bits);
    if (encoding == SNORM || encoding == SIGNED) field = (int)(word << (32 - offset - bits)) >> (32 - bits);
    if (encoding == UNORM) return intbits((float)field / (uniform float)low_bits(bits));
    if (encoding == SRGB) return intbits(from_srgb((float)field / 255.0f));
    if (encoding == SNORM) return intbits(max((float)field / (uniform float)low_bits(bits - 1), -1.0f));
    if (encoding == FLOAT && bits < 32) return intbits(half_to_float((uint16)(field << dropped_bits(bits))));
    return field;
}

// The field in its place, with zeros around it.
inline uint encode(uint component, uniform int offset, uniform int bits, uniform Encoding encoding) {
    float value = floatbits(component);
    if (encoding == UNORM) {
        return (uint)__builtin_round_to_int(clamp(value, 0.0f, 1.0f) * (uniform float)low_bits(bits)) << offset;
    }
    if (encoding == SNORM) {
        component = __builtin_round_to_int(clamp(value, -1.0f, 1.0f) * (uniform float)low_bits(bits - 1));
    } else if (encoding == FLOAT && bits < 32) {
        if (bits < 16) value = max(0.0f, value);
        component = (uint)(uint16)float_to_half(value) >> dropped_bits(bits);
    }
    return (component & low_bits(bits)) << offset;
}
