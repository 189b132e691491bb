// Draws Newton's fractal with newton.ispc and with the same code in scalar C, compares them, and writes a PNG.

#include <png.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "newton.h"

enum { WIDTH = 1280, HEIGHT = 800, BYTES = 3 * WIDTH * HEIGHT, MOST_STEPS = 48, ROUNDS = 5 };

static const float palette[5][3] = {
    {239, 71, 111}, {255, 209, 102}, {6, 214, 160}, {17, 138, 178}, {155, 93, 229},
};

static int converge(float *x, float *y) {
    int steps = 0;
    for (; steps < MOST_STEPS; ++steps) {
        float x2 = *x * *x - *y * *y, y2 = 2 * *x * *y;
        float x4 = x2 * x2 - y2 * y2, y4 = 2 * x2 * y2;
        float scale = 0.2f / (x4 * x4 + y4 * y4);
        float dx = x4 * scale - 0.2f * *x, dy = -y4 * scale - 0.2f * *y;
        if (dx * dx + dy * dy < 1e-8f)
            break;
        *x += dx;
        *y += dy;
    }
    return steps;
}

static void newton_scalar(int32_t width, int32_t height, uint8_t *rgb) {
    float pixel = 3.0f / height;
    for (int row = 0; row < height; ++row) {
        for (int column = 0; column < width; ++column) {
            float x = (column - 0.5f * width + 0.5f) * pixel, y = (row - 0.5f * height + 0.5f) * pixel;
            float light = 1 - converge(&x, &y) / (float)MOST_STEPS;
            int root = x > 0.6f ? 0 : x > 0 ? (y > 0 ? 1 : 4) : (y > 0 ? 2 : 3);
            for (int channel = 0; channel < 3; ++channel)
                rgb[3 * (row * width + column) + channel] = (uint8_t)(palette[root][channel] * light * light);
        }
    }
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static double best_time(void (*draw)(int32_t, int32_t, uint8_t *), uint8_t *rgb) {
    double best = 0;
    for (int round = 0; round < ROUNDS; ++round) {
        double start = milliseconds();
        draw(WIDTH, HEIGHT, rgb);
        double time = milliseconds() - start;
        if (round == 0 || time < best)
            best = time;
    }
    return best;
}

int main(int argc, char **argv) {
    static uint8_t scalar[BYTES], vector[BYTES];
    const char *path = argc > 1 ? argv[1] : "newton.png";

    double scalar_time = best_time(newton_scalar, scalar), vector_time = best_time(newton, vector);
    printf("scalar C  %6.1f ms\n", scalar_time);
    printf("abreast   %6.1f ms, %.1f times as fast\n", vector_time, scalar_time / vector_time);

    // On the edges between basins, a rounding decides which root a point reaches.
    int differing = 0;
    for (int i = 0; i < BYTES; ++i)
        differing += abs(scalar[i] - vector[i]) > 1;
    if (differing > BYTES / 100) {
        fprintf(stderr, "the two pictures differ in %d of %d bytes\n", differing, BYTES);
        return 1;
    }

    png_image image = {.version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGB};
    if (!png_image_write_to_file(&image, path, 0, vector, 0, NULL)) {
        fprintf(stderr, "cannot write %s: %s\n", path, image.message);
        return 1;
    }
    printf("wrote %s\n", path);
    return 0;
}
