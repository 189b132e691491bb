// Joins rows with a hash table that is probed linearly, and sums a product over the matches that pass a filter.
struct Slot { uint32 key; int price; };

export uniform int64 hash_join(uniform int rows, const uniform uint32 keys[], const uniform int16 quantities[], uniform int bits,
                               const uniform Slot table[], uniform int least) {
    int64 revenue = 0;
    foreach (row = 0 ... rows) {
        if (quantities[row] < least) continue;
        uint32 key = keys[row];
        uint32 at = key * 2654435761u >> (32 - bits);
        while (table[at].key != 0) {
            if (table[at].key == key) {
                revenue += (int64)table[at].price * quantities[row];
                break;
            }
            at = (at + 1) & ((1 << bits) - 1);
        }
    }
    return reduce_add(revenue);
}
