#include <stdint.h>
#include <string.h>

static uint32_t rotl(uint32_t x, int n) { return x << n | x >> (32 - n); }

void run(void **buffers, const void *push, const uint32_t *groups) {
    const uint32_t start[5] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
    for (uint32_t message = 0; message < 64 * groups[0]; message++) {
        uint32_t w[80], a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
        memcpy(w, (uint32_t *)buffers[0] + 16 * message, 64);
        for (int i = 16; i < 80; i++) w[i] = rotl(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
        for (int i = 0; i < 80; i++) {
            uint32_t f = i < 20   ? ((b & c) | (~b & d)) + 0x5A827999
                         : i < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                         : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC
                                  : (b ^ c ^ d) + 0xCA62C1D6;
            uint32_t next = rotl(a, 5) + f + e + w[i];
            e = d, d = c, c = rotl(b, 30), b = a, a = next;
        }
        uint32_t digest[5] = {start[0] + a, start[1] + b, start[2] + c, start[3] + d, start[4] + e};
        memcpy((uint32_t *)buffers[1] + 5 * message, digest, sizeof digest);
    }
}
