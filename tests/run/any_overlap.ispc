// Each kernel gets parts of one array, at every distance from each other, and must do what one gang at a time does.
// RUN-FLAGS: --allow-conflicts
#define SIZE 1400
#define COUNT 139

struct Point { float x, y, z; };

uniform int16 keys[COUNT];

// Nothing moves across a call, so a kernel that makes one between its statements is the reference.
static noinline unmasked void step() { memory_barrier(); }
#define NOTHING

#define KERNELS(name, between)                                                                              \
    static noinline void name##_bytes(uniform float to[], uniform float from[], uniform int n) {            \
        uniform uint8 *uniform out = (uniform uint8 *uniform)to, *uniform in = (uniform uint8 *uniform)from; \
        foreach (i = 0 ... n) {                                                                             \
            uint8 sum = in[i] + 3;                                                                          \
            between out[i] = sum & 0x3f;                                                                    \
        }                                                                                                   \
    }                                                                                                       \
    static noinline void name##_filter(uniform float to[], uniform float from[], uniform int n) {           \
        foreach (i = 0 ... n) {                                                                             \
            float sum = 0;                                                                                  \
            for (uniform int k = 0; k < n / 20; k++)                                                        \
                sum += from[i + k];                                                                         \
            between to[i] = (int)sum % 64;                                                                  \
        }                                                                                                   \
    }                                                                                                       \
    static noinline void name##_records(uniform float to[], uniform float from[], uniform int n) {          \
        uniform Point *uniform out = (uniform Point *uniform)to, *uniform in = (uniform Point *uniform)from; \
        foreach (i = 0 ... n) {                                                                             \
            out[i].x = in[i].x + 1;                                                                         \
            between out[i].y = in[i].y + 2;                                                                 \
            between out[i].z = in[i].z + 3;                                                                 \
        }                                                                                                   \
    }                                                                                                       \
    static noinline void name##_turned(uniform float to[], uniform float from[], uniform int n) {           \
        foreach (i = 0 ... n) {                                                                             \
            to[2 * i] = from[2 * i + 1];                                                                    \
            between to[2 * i + 1] = from[2 * i];                                                            \
        }                                                                                                   \
    }                                                                                                       \
    static noinline void name##_gain(uniform float to[], uniform float from[], uniform int n) {             \
        foreach (i = 0 ... n) {                                                                             \
            between to[n - 1 - i] = (int)(from[9] + from[70] + i) % 64;                                     \
        }                                                                                                   \
    }                                                                                                       \
    static noinline void name##_arms(uniform float to[], uniform float from[], uniform int n) {             \
        foreach (i = 0 ... n) {                                                                             \
            if (from[i] > 30) {                                                                             \
                to[i] = from[i] - 7;                                                                        \
            } else {                                                                                        \
                between to[i] = from[i] + 9;                                                                \
            }                                                                                               \
        }                                                                                                   \
    }                                                                                                       \
    static noinline void name##_lookup(uniform float to[], uniform float from[], uniform int n) {           \
        uniform uint8 *uniform out = (uniform uint8 *uniform)to, *uniform in = (uniform uint8 *uniform)from;\
        foreach (i = 0 ... n) {                                                                             \
            float x = in[keys[i]];                                                                          \
            float y = 1 / (1 + 1 / (2 + 1 / (3 + 1 / (4 + 1 / (5 + 1 / (6 + 1 / (7 + 1 / (8 + x))))))));    \
            between out[i] = (int)(x + y) % 64;                                                             \
        }                                                                                                   \
    }                                                                                                       \
    static noinline void name##_packed(uniform float to[], uniform float from[], uniform int n) {           \
        uniform int kept = 0;                                                                               \
        foreach (i = 0 ... n) {                                                                             \
            between int bits = intbits(from[i]);                                                            \
            if (floatbits(bits) > 9)                                                                        \
                kept += packed_store_active((uniform int *uniform)to + kept, bits);                         \
        }                                                                                                   \
    }

KERNELS(fast, NOTHING)
KERNELS(plain, step();)

typedef void (*uniform Kernel)(uniform float to[], uniform float from[], uniform int n);

uniform float ours[SIZE], theirs[SIZE];
const uniform int distances[] = {0, 1, 2, 3, 5, 8, 15, 16, 33, 63, 64, 70, 138, 139, 145, 191, 192, 416, 417};

static uniform int mismatches(Kernel fast, Kernel plain) {
    uniform int wrong = 0;
    for (uniform int d = 0; d < 2 * sizeof(distances) / sizeof(distances[0]); d++) {
        foreach (i = 0 ... SIZE)
            ours[i] = theirs[i] = i * 37 % 61;
        uniform int at = 450 + (d % 2 == 0 ? 1 : -1) * distances[d / 2];
        fast(ours + at, ours + 450, COUNT);
        plain(theirs + at, theirs + 450, COUNT);
        foreach (i = 0 ... SIZE)
            wrong += popcnt(intbits(ours[i]) != intbits(theirs[i]));
    }
    return wrong;
}

#define TRY(kernel) print(#kernel ": %\n", mismatches(fast_##kernel, plain_##kernel))

export void run() {
    foreach (i = 0 ... COUNT)
        keys[i] = i * 29 % 97 - 20;
    TRY(bytes);
    TRY(filter);
    TRY(records);
    TRY(turned);
    TRY(gain);
    TRY(arms);
    TRY(lookup);
    TRY(packed);
}
