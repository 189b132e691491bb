// RUN: --target=avx2-i32x8 --check
// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx2-i32x16 -O0
#include "show.isph"

struct Settings {
    int8 base;
    double scale;
};

task void place(uniform int cells[], uniform Settings settings) {
    cells[taskIndex] = settings.base + settings.scale * (taskIndex0 + 10 * taskIndex1 + 100 * taskCount0);
}

task void mark(uniform int marks[], int value) { marks[programIndex] = value; }

static void synced_on_return(uniform int cells[]) {
    uniform Settings settings = {1, 2};
    launch[2][3] place(cells, settings);
}

static int private_arrays(int i) {
    int *own = new int[i + 1];
    for (int k = 0; k <= i; ++k)
        own[k] = k * k;
    Settings *settings = new Settings(i, 0.5);
    int result = own[i] * settings->scale + settings->base;
    delete[] own;
    delete settings;
    return result;
}

export void run() {
    uniform int *uniform cells = uniform new uniform int[6];
    synced_on_return(cells);
    SHOW("a grid of tasks", cells[i]);
    delete cells;

    uniform int marks[programCount] = {0};
    if (programIndex % 2)
        launch mark(marks, programIndex * 5);
    sync;
    print("the mask of a task: % % % %\n", marks[0], marks[1], marks[2], marks[3]);
    SHOW("new", private_arrays(i));
}
