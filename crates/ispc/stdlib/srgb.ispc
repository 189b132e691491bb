// sRGB
// provides: float_to_srgb8 srgb8_to_float
// for each V: uniform varying

/// The sRGB code, 0 to 255, of a linear intensity, which is clamped to 0 to 1. NaN gives 0.
inline V int float_to_srgb8(V float v) {
    v = clamp(v, (V float)0, (V float)1);
    // 1.055 * 255 * root^(5/3) - 0.055 * 255 + 0.5, to a thousandth of a code.
    V float root = sqrt(sqrt(v)), square = root * root;
    V float low = (345.34113 * root + 36.26255) * root - 14.742909;
    V float high = (16.111949 * root - 76.078485) * square + (159.37557 * root - 210.76918);
    return (V int)select(v <= 0.0031308, 12.92 * 255 * v + 0.5, high * (square * root) + low);
}

/// The linear intensity of an sRGB code, which is clamped to 0 to 255.
inline V float srgb8_to_float(V int v) {
    V float code = clamp(v, (V int)0, (V int)255);
    V float curved = __pow((code + 14.025) / (255 + 14.025), (V float)2.4);
    return select(code <= 10, code / (12.92 * 255), curved);
}
