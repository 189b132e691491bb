// The ChaCha20 stream cipher, a block of 16 words in each lane.
static inline uint32 rotl(uint32 x, uniform int n) { return (x << n) | (x >> (32 - n)); }

static inline void quarter(uint32 &a, uint32 &b, uint32 &c, uint32 &d) {
    a += b; d = rotl(d ^ a, 16);
    c += d; b = rotl(b ^ c, 12);
    a += b; d = rotl(d ^ a, 8);
    c += d; b = rotl(b ^ c, 7);
}

export void chacha(uniform int blocks, const uniform uint32 state[16], const uniform uint32 plain[], uniform uint32 cipher[]) {
    foreach (block = 0 ... blocks) {
        uint32 start[16], x[16];
        for (uniform int i = 0; i < 16; i++) start[i] = state[i];
        start[12] += block;
        for (uniform int i = 0; i < 16; i++) x[i] = start[i];
        for (uniform int round = 0; round < 10; round++) {
            quarter(x[0], x[4], x[8], x[12]);
            quarter(x[1], x[5], x[9], x[13]);
            quarter(x[2], x[6], x[10], x[14]);
            quarter(x[3], x[7], x[11], x[15]);
            quarter(x[0], x[5], x[10], x[15]);
            quarter(x[1], x[6], x[11], x[12]);
            quarter(x[2], x[7], x[8], x[13]);
            quarter(x[3], x[4], x[9], x[14]);
        }
        for (uniform int i = 0; i < 16; i++) cipher[16 * block + i] = plain[16 * block + i] ^ (x[i] + start[i]);
    }
}
