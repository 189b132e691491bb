#include <math.h>
#include <stdint.h>

typedef struct { uint32_t columns; float epsilon; } Push;

void run(void **buffers, const Push *push, const uint32_t *groups) {
    const float *x = buffers[0], *gain = buffers[1], *bias = buffers[2];
    float *y = buffers[3];
    for (uint32_t row = 0, n = push->columns; row < groups[0]; row++, x += n, y += n) {
        float sum = 0, squares = 0;
        for (uint32_t c = 0; c < n; c++) sum += x[c];
        float mean = sum / n;
        for (uint32_t c = 0; c < n; c++) squares += (x[c] - mean) * (x[c] - mean);
        float scale = 1 / sqrtf(squares / n + push->epsilon);
        for (uint32_t c = 0; c < n; c++) y[c] = (x[c] - mean) * scale * gain[c] + bias[c];
    }
}
