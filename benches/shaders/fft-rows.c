#include <stdint.h>
#include <string.h>

enum { BITS = 9, N = 1 << BITS };
typedef struct { float x, y; } Complex;

void run(void **buffers, const void *push, const uint32_t *groups) {
    const Complex *signal = buffers[0], *twiddles = buffers[1];
    Complex *spectrum = buffers[2], line[N];
    uint32_t reversed[N] = {0};
    for (uint32_t i = 1; i < N; i++) reversed[i] = reversed[i / 2] / 2 | i % 2 << (BITS - 1);
    for (uint32_t row = 0; row < groups[0]; row++) {
        for (uint32_t i = 0; i < N; i++) line[reversed[i]] = signal[row * N + i];
        for (uint32_t stage = 0; stage < BITS; stage++)
            for (uint32_t t = 0; t < N / 2; t++) {
                uint32_t span = 1u << stage, k = t & (span - 1), top = (t >> stage << (stage + 1)) + k;
                Complex a = line[top], c = line[top + span], w = twiddles[k << (BITS - 1 - stage)];
                Complex b = {c.x * w.x - c.y * w.y, c.x * w.y + c.y * w.x};
                line[top] = (Complex){a.x + b.x, a.y + b.y};
                line[top + span] = (Complex){a.x - b.x, a.y - b.y};
            }
        memcpy(&spectrum[row * N], line, sizeof line);
    }
}
