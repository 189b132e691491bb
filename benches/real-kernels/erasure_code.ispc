// Reed-Solomon parity over GF(256). Each coefficient has a table of products for either half of a byte.
export void erasure_code(uniform int length, uniform int shards, uniform int parities, const uniform uint8 products[],
                         const uniform uint8 data[], uniform uint8 parity[]) {
    for (uniform int p = 0; p < parities; p++) {
        foreach (i = 0 ... length) {
            uint8 sum = 0;
            for (uniform int s = 0; s < shards; s++) {
                const uniform uint8 *uniform table = products + 32 * (p * shards + s);
                uint8 x = data[s * length + i];
                sum ^= table[x & 15] ^ table[16 + (x >> 4)];
            }
            parity[p * length + i] = sum;
        }
    }
}
