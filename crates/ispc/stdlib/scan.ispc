// Scans
// provides: exclusive_scan_add exclusive_scan_and exclusive_scan_or
// for each T: int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float double

/// The sum over the active lanes before this one.
inline T exclusive_scan_add(T v) {
    uniform T total;
    return __scan_add(v, total);
}

#if !IS_FLOAT
/// The same for `&` and `|` on integers.
inline T exclusive_scan_and(T v) {
    uniform T total;
    return __scan_and(v, total);
}

inline T exclusive_scan_or(T v) {
    uniform T total;
    return __scan_or(v, total);
}
#endif
