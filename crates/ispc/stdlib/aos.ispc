// Arrays of structures
// provides: aos_to_soa2 aos_to_soa3 aos_to_soa4 soa_to_aos2 soa_to_aos3 soa_to_aos4
// for each T: int32 int64 float double

/// Loads one structure of 2, 3 or 4 members for each lane, active or not.
inline void aos_to_soa2(uniform T a[], varying T *uniform v0, varying T *uniform v1) {
    unmasked {
        T m0 = a[2 * programIndex], m1 = a[2 * programIndex + 1];
        *v0 = m0;
        *v1 = m1;
    }
}

inline void aos_to_soa3(uniform T a[], varying T *uniform v0, varying T *uniform v1, varying T *uniform v2) {
    unmasked {
        T m0 = a[3 * programIndex], m1 = a[3 * programIndex + 1], m2 = a[3 * programIndex + 2];
        *v0 = m0;
        *v1 = m1;
        *v2 = m2;
    }
}

inline void aos_to_soa4(uniform T a[], varying T *uniform v0, varying T *uniform v1, varying T *uniform v2,
                        varying T *uniform v3) {
    unmasked {
        T m0 = a[4 * programIndex],
          m1 = a[4 * programIndex + 1],
          m2 = a[4 * programIndex + 2],
          m3 = a[4 * programIndex + 3];
        *v0 = m0;
        *v1 = m1;
        *v2 = m2;
        *v3 = m3;
    }
}

/// Stores one structure for each lane, active or not.
inline void soa_to_aos2(T v0, T v1, uniform T a[]) {
    unmasked {
        a[2 * programIndex] = v0;
        a[2 * programIndex + 1] = v1;
    }
}

inline void soa_to_aos3(T v0, T v1, T v2, uniform T a[]) {
    unmasked {
        a[3 * programIndex] = v0;
        a[3 * programIndex + 1] = v1;
        a[3 * programIndex + 2] = v2;
    }
}

inline void soa_to_aos4(T v0, T v1, T v2, T v3, uniform T a[]) {
    unmasked {
        a[4 * programIndex] = v0;
        a[4 * programIndex + 1] = v1;
        a[4 * programIndex + 2] = v2;
        a[4 * programIndex + 3] = v3;
    }
}
