// Base64: three bytes become four letters.
static const uniform uint8 alphabet[64] = {
    65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86,
    87, 88, 89, 90, 97, 98, 99, 100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114,
    115, 116, 117, 118, 119, 120, 121, 122, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 43, 47,
};

export void base64(uniform int groups, const uniform uint8 bytes[], uniform uint8 text[]) {
    foreach (g = 0 ... groups) {
        uint32 bits = (uint32)bytes[3 * g] << 16 | (uint32)bytes[3 * g + 1] << 8 | bytes[3 * g + 2];
        for (uniform int k = 0; k < 4; k++)
            text[4 * g + k] = alphabet[(bits >> (18 - 6 * k)) & 63];
    }
}
