#include "harness.h"

typedef struct { uint32_t key; int price; } Slot;
int64_t hash_join(int rows, const uint32_t *keys, const int16_t *quantities, int bits, const Slot *table, int least);

int main(void) {
    enum { ROWS = 40003, BITS = 12, KEYS = 1500, LEAST = 10 };
    Slot *table = memset(NEW(Slot, 1 << BITS), 0, sizeof(Slot) << BITS), *known = NEW(Slot, KEYS);
    for (int i = 0; i < KEYS; i++) {
        known[i] = (Slot){random_u32() | 1, random_u32() % 100000};
        uint32_t at = known[i].key * 2654435761u >> (32 - BITS);
        while (table[at].key) at = (at + 1) % (1 << BITS);
        table[at] = known[i];
    }
    uint32_t *keys = NEW(uint32_t, ROWS);
    int16_t *quantities = NEW(int16_t, ROWS);
    int64_t want = 0, got = 0;
    for (int row = 0; row < ROWS; row++) {
        Slot slot = random_u32() % 3 ? known[random_u32() % KEYS] : (Slot){random_u32() & ~1u, 0};
        keys[row] = slot.key, quantities[row] = random_u32() % 50;
        want += quantities[row] < LEAST ? 0 : (int64_t)slot.price * quantities[row];
    }
    double ns = MEASURE(got = hash_join(ROWS, keys, quantities, BITS, table, LEAST));
    expect_equal("revenue", 0, got, want);
    return finish(ns);
}
