#include <stdint.h>
#include <stdlib.h>

#include "program.h"

typedef void Task(void *, int, int, int, int, int, int, int, int, int, int);
typedef struct Launch {
    struct Launch *before;
    Task *task;
    void *data;
    int x, y, z;
} Launch;

void *ISPCAlloc(void **handle, int64_t size, int32_t alignment) {
    return aligned_alloc(alignment, (size / alignment + 1) * alignment);
}

void ISPCLaunch(void **handle, void *task, void *data, int x, int y, int z) {
    Launch *launch = malloc(sizeof *launch);
    *launch = (Launch){ *handle, task, data, x, y, z };
    *handle = launch;
}

// Tasks run as late as they may, and backward, which is not the interpreter's order.
void ISPCSync(void *handle) {
    for (Launch *it = handle; it; it = it->before)
        for (int count = it->x * it->y * it->z, index = count; index--;)
            it->task(it->data, 0, 1, index, count, index % it->x, index / it->x % it->y, index / it->x / it->y, it->x,
                     it->y, it->z);
}

int main(void) {
    run();
    return 0;
}
