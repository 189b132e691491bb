// A task system for a host with one thread: each launch runs at once. A program's own takes its place.

#include <stdint.h>
#include <stdlib.h>

typedef void Task(void *, int, int, int, int, int, int, int, int, int, int);

// A handle is a list of blocks, each of which starts with the address of the next.
__attribute__((weak)) void *ISPCAlloc(void **handle, int64_t size, int alignment) {
    void **block;
    if (posix_memalign((void **)&block, alignment, alignment + size) != 0)
        abort();
    *block = *handle;
    *handle = block;
    return (char *)block + alignment;
}

__attribute__((weak)) void ISPCLaunch(void **handle, Task *task, void *arguments, int nx, int ny, int nz) {
    (void)handle;
    for (int z = 0, index = 0; z < nz; z++)
        for (int y = 0; y < ny; y++)
            for (int x = 0; x < nx; x++)
                task(arguments, 0, 1, index++, nx * ny * nz, x, y, z, nx, ny, nz);
}

__attribute__((weak)) void ISPCSync(void **block) {
    while (block) {
        void **next = *block;
        free(block);
        block = next;
    }
}
