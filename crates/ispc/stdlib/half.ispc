// Half precision as bits
// provides: half_to_float half_to_float_fast float_to_half float_to_half_fast
// for each V: uniform varying

/// The number whose IEEE half-precision bits are `h`. Both are exact.
inline V float half_to_float(V uint16 h) { return (V float)__builtin_bit_cast(V float16, h); }
inline V float half_to_float_fast(V uint16 h) { return half_to_float(h); }

/// The bits of the half-precision number nearest to `f`. Both are right for every input.
inline V int16 float_to_half(V float f) { return __builtin_bit_cast(V int16, (V float16)f); }
inline V int16 float_to_half_fast(V float f) { return float_to_half(f); }
