#include "harness.h"

void base64(int groups, const uint8_t *bytes, uint8_t *text);

int main(void) {
    enum { GROUPS = 3001 };
    const char *alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t *bytes = random_bytes(3 * GROUPS), *text = NEW(uint8_t, 4 * GROUPS);
    double ns = MEASURE(base64(GROUPS, bytes, text));
    for (int i = 0; i < 4 * GROUPS; i++) {
        const uint8_t *three = bytes + i / 4 * 3;
        expect_equal("text", i, text[i], alphabet[(three[0] << 16 | three[1] << 8 | three[2]) >> (18 - i % 4 * 6) & 63]);
    }
    return finish(ns);
}
