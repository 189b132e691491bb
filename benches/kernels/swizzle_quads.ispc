// Reorders each group of four values by a pattern of its own: shuffles by varying indices.

// `count` is a multiple of four.
export void swizzle_quads(uniform int count, const uniform uint8 order[], const uniform float values[],
                          uniform float swizzled[]) {
    foreach (i = 0 ... count)
        swizzled[i] = shuffle(values[i], (programIndex & ~3) + (order[i] & 3));
}
