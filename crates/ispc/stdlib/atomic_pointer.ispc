// Atomic operations on pointers, as on integers of their size.
// provides: atomic_swap_NAME atomic_compare_exchange_NAME
// one unit for each NAME: global local

#define SWAP JOIN(atomic_swap_, NAME)
#define EXCHANGE JOIN(atomic_compare_exchange_, NAME)

// P is the variability of the place, and V that of the values.
#define DEFINE(P, V)                                                                                           \
    inline void *V SWAP(void *uniform *P ptr, void *V value) {                                                 \
        return (void *V)SWAP((uniform intptr_t *P)ptr, (V intptr_t)value);                                     \
    }                                                                                                          \
    inline void *V EXCHANGE(void *uniform *P ptr, void *V expected, void *V update) {                          \
        return (void *V)EXCHANGE((uniform intptr_t *P)ptr, (V intptr_t)expected, (V intptr_t)update);          \
    }

DEFINE(uniform, uniform)
DEFINE(uniform, varying)
DEFINE(varying, varying)
