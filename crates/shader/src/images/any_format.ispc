// Texels of a format that is known only at run time, by its code: six bits for the size of each channel, three for the
// encoding, and one that puts blue first.

static inline uniform int size_of(uniform int format, uniform int channel) { return (format >> 6 * channel) & 63; }

static inline uniform int start_of(uniform int format, uniform int channel) {
    uniform int earlier = format & ((1 << 6 * channel) - 1);
    return size_of(earlier, 0) + size_of(earlier, 1) + size_of(earlier, 2) + size_of(earlier, 3);
}

static inline uniform int channel_of(uniform int format, uniform int component) {
    return component ^ (~component & (format >> 27) & 1) << 1;
}

uniform int texel_bytes(uniform int format) { return start_of(format, 4) >> 3; }

uniform int encoding_of(uniform int format) { return (format >> 24) & 7; }

// `missing` if the format lacks it.
uint read_component(uint a, uint b, uint c, uint d, uint missing, uniform int format, uniform int component) {
    uniform int channel = channel_of(format, component), start = start_of(format, channel);
    if (size_of(format, channel) == 0) return missing;
    uint word = start < 64 ? (start < 32 ? a : b) : (start < 96 ? c : d);
    uniform Encoding encoding = (uniform Encoding)((format >> 24) & 7);
    return decode(word, start & 31, size_of(format, channel), encoding == SRGB && component == 3 ? UNORM : encoding);
}

enum Border { TRANSPARENT, BLACK, WHITE };

uniform bool is_lit_in_border(uniform Border border, uniform int format, uniform int component) {
    return component == 3 ? border != TRANSPARENT : border == WHITE && size_of(format, component) != 0;
}

// In its place in the word that `word_of` names.
uint write_component(uint value, uniform int format, uniform int component) {
    uniform int channel = channel_of(format, component);
    if (size_of(format, channel) == 0) return 0;
    return encode(value, start_of(format, channel) & 31, size_of(format, channel), (uniform Encoding)((format >> 24) & 7));
}

uniform int word_of(uniform int format, uniform int component) { return start_of(format, channel_of(format, component)) >> 5; }
