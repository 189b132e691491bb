// The system
// provides: memory_barrier clock num_cores fastmath

/// Orders this thread's memory accesses before the call with those after it.
inline void memory_barrier() { __builtin_fence(); }

/// The processor's cycle counter.
inline uniform int64 clock() { return __builtin_clock(); }

#if __ABREAST_OS_WINDOWS
extern "C" uniform uint32 __libc_GetActiveProcessorCount(uniform uint16 group);
#define ALL_GROUPS ((uniform uint16)0xffff)
#define ONLINE_PROCESSORS __libc_GetActiveProcessorCount(ALL_GROUPS)
#else
extern "C" uniform intptr_t __libc_sysconf(uniform int name);
#if __ABREAST_OS_APPLE || __ABREAST_OS_FREEBSD
#define SC_NPROCESSORS_ONLN 58
#elif __ABREAST_OS_ANDROID
#define SC_NPROCESSORS_ONLN 97
#else
#define SC_NPROCESSORS_ONLN 84
#endif
#define ONLINE_PROCESSORS __libc_sysconf(SC_NPROCESSORS_ONLN)
#endif

/// The number of processors that are online.
inline uniform int num_cores() { return __builtin_smax((uniform int)ONLINE_PROCESSORS, 1); }

/// Makes this thread treat subnormal numbers as 0 from now on.
inline void fastmath() { __builtin_flush_subnormals(); }
