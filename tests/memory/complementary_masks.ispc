// Two threads count in neighbouring elements. A store that writes back the other's elements loses counts.
// LINK: --target=sse2-i32x4
// LINK: --target=avx2-i32x8
// LINK: --target=avx512skx-x16
// LINK: --target=neon-i32x4
// CHECK: none lost

#define KERNELS(T)                                                                    \
    export void masked_##T(uniform T counts[], uniform int n, uniform int parity) {   \
        foreach (i = 0 ... n) if ((i & 1) == parity) counts[i] += 1;                  \
    }                                                                                 \
    export void strided_##T(uniform T counts[], uniform int n, uniform int parity) {  \
        foreach (i = 0 ... n / 2) counts[2 * i + parity] += 1;                        \
    }                                                                                 \
    export void tail_##T(uniform T counts[], uniform int n, uniform int parity) {     \
        foreach (i = 3 * parity ... parity ? n : 3) counts[i] += 1;                   \
    }

KERNELS(uint8)
KERNELS(uint16)
KERNELS(uint32)
KERNELS(uint64)
