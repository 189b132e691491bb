// One RGBA image over another: structs of four bytes, arithmetic that fits 16 bits, and division by a constant.

struct Pixel { uint8 r, g, b, a; };

static inline uint8 mix(int over, int under, int alpha) { return (over * alpha + under * (255 - alpha)) / 255; }

export void alpha_blend(uniform int count, const uniform Pixel over[], const uniform Pixel under[],
                        uniform Pixel blended[]) {
    foreach (i = 0 ... count) {
        Pixel top = over[i], bottom = under[i], result;
        result.r = mix(top.r, bottom.r, top.a);
        result.g = mix(top.g, bottom.g, top.a);
        result.b = mix(top.b, bottom.b, top.a);
        result.a = mix(255, bottom.a, top.a);
        blended[i] = result;
    }
}
