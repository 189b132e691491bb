#version 450
// SHA-1 of messages of one padded block each.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint words[]; };
layout(binding = 1) writeonly buffer Out { uint digests[][5]; };

uint rotl(uint x, uint n) { return x << n | x >> (32 - n); }

void main() {
    uint message = gl_GlobalInvocationID.x, w[80];
    for (int i = 0; i < 16; i++) w[i] = words[16 * message + i];
    for (int i = 16; i < 80; i++) w[i] = rotl(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
    const uint start[5] = { 0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0 };
    uint a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
    for (int i = 0; i < 80; i++) {
        uint f;
        if (i < 20) f = (b & c | ~b & d) + 0x5A827999;
        else if (i < 40) f = (b ^ c ^ d) + 0x6ED9EBA1;
        else if (i < 60) f = (b & c | b & d | c & d) + 0x8F1BBCDC;
        else f = (b ^ c ^ d) + 0xCA62C1D6;
        uint next = rotl(a, 5) + f + e + w[i];
        e = d, d = c, c = rotl(b, 30), b = a, a = next;
    }
    digests[message] = uint[5](start[0] + a, start[1] + b, start[2] + c, start[3] + d, start[4] + e);
}
