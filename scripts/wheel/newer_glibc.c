// What the static libraries of LLVM and of C++ take from releases of glibc after 2.28.

#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

// Zero is always right: it says only that there may be threads.
char __libc_single_threaded = 0;

pid_t gettid(void) { return syscall(SYS_gettid); }

uint32_t arc4random(void) {
    uint32_t bits;
    if (getentropy(&bits, sizeof bits) != 0)
        abort();
    return bits;
}

// LLVM reads it only for the memory column of its timers.
struct mallinfo2 {
    size_t counts[10];
};
struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){0}; }
