// The bits of floating-point numbers
// provides: intbits signbits float16bits floatbits doublebits
// for each T: float16 float double
// for each V: uniform varying

#define Tbits JOIN(T, bits)

/// The bits of `a`.
inline V UINT intbits(V T a) { return __builtin_bit_cast(V UINT, a); }

/// The sign bit of `x`, in its place.
inline V UINT signbits(V T x) { return __builtin_bit_cast(V UINT, x) & ((uniform UINT)1 << (BITS - 1)); }

/// `float16bits`, `floatbits` and `doublebits` give the number with these bits. The last takes only `UINT`.
inline V T Tbits(V UINT a) { return __builtin_bit_cast(V T, a); }
#if BITS < 64
inline V T Tbits(V INT a) { return __builtin_bit_cast(V T, a); }
#endif
