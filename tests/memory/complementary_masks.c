#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LENGTH = 70, ROUNDS = 30001 };

typedef void Kernel(void *counts, int length, int parity);

static Kernel *kernel;
static uint64_t counts[LENGTH];
static pthread_barrier_t start;

static void *count(void *parity) {
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++) kernel(counts, LENGTH, parity != NULL);
    return NULL;
}

#define CHECK(name, T)                                                                  \
    {                                                                                   \
        Kernel name##_##T;                                                              \
        pthread_t other;                                                                \
        kernel = name##_##T;                                                            \
        memset(counts, 0, sizeof counts);                                               \
        pthread_create(&other, NULL, count, &other);                                    \
        count(NULL);                                                                    \
        pthread_join(other, NULL);                                                      \
        for (int i = 0; i < LENGTH; i++)                                                \
            if (((T##_t *)counts)[i] != (T##_t)ROUNDS)                                  \
                return printf(#name "_" #T ": element %d lost counts\n", i);            \
    }

#define CHECK_ALL(T) CHECK(masked, T) CHECK(strided, T) CHECK(tail, T)

int main(void) {
    pthread_barrier_init(&start, NULL, 2);
    CHECK_ALL(uint8)
    CHECK_ALL(uint16)
    CHECK_ALL(uint32)
    CHECK_ALL(uint64)
    puts("none lost");
    return 0;
}
