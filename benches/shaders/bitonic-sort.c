#include <stdint.h>
#include <string.h>

enum { N = 512 };
typedef struct { uint32_t key, value; } Pair;

/* A merge sort, which suits one core better than the network. */
void run(void **buffers, const void *push, const uint32_t *groups) {
    for (uint32_t group = 0; group < groups[0]; group++) {
        Pair *sorted = (Pair *)buffers[1] + group * N, halves[N];
        memcpy(sorted, (Pair *)buffers[0] + group * N, sizeof halves);
        for (int size = 1; size < N; size *= 2) {
            memcpy(halves, sorted, sizeof halves);
            for (int first = 0; first < N; first += 2 * size)
                for (int to = first, a = first, b = first + size; to < first + 2 * size; to++)
                    sorted[to] = b == first + 2 * size || (a < first + size && halves[a].key < halves[b].key) ? halves[a++] : halves[b++];
        }
    }
}
