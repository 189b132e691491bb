// Counts the bytes above a threshold, in a histogram for each lane: gathers and scatters under a mask.

export void histogram(uniform int count, uniform uint8 threshold, const uniform uint8 bytes[], uniform int totals[]) {
    int counts[256];
    for (uniform int bin = 0; bin < 256; bin++)
        counts[bin] = 0;
    foreach (i = 0 ... count) {
        uint8 byte = bytes[i];
        if (byte > threshold)
            counts[byte]++;
    }
    for (uniform int bin = 0; bin < 256; bin++)
        totals[bin] = reduce_add(counts[bin]);
}
